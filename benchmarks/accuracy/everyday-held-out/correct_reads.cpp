/* cause: serial-phase. Two threads correct the reads, then one compresses them all; fixed, each compresses its own.
 * After https://github.com/mourisl/Lighter/issues/14 */
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

static void correct(std::string &bases) {
    const std::string measured = bases;
    for (size_t at = 40; at < bases.size(); at++) {
        int votes[128] = {};
        for (size_t i = at - 40; i < at; i++) votes[int(measured[i])]++;
        if (bases[at] != 'N' && votes[int(bases[at])] > 2) continue;
        bases[at] = 'A';
        for (char base : {'C', 'G', 'T'})
            if (votes[int(base)] > votes[int(bases[at])]) bases[at] = base;
    }
}

static std::string compress(const std::string &text) {
    std::string packed;
    for (size_t at = 0; at < text.size();) {
        size_t best = 0, distance = 0;
        for (size_t back = 1; back < 256 && back <= at; back++) { /* HERE */
            size_t n = 0;
            while (n < 60 && at + n < text.size() && text[at + n] == text[at + n - back]) n++; /* HERE */
            if (n > best) best = n, distance = back;                                           /* HERE */
        }
        if (best > 2)
            packed += {char(best), char(distance)};
        else
            packed += text[at];
        at += best > 2 ? best : 1;
    }
    return packed;
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    std::mt19937 random(2);
    std::vector<std::string> batches(100, std::string(45000, 'N'));
    for (auto &batch : batches)
        for (char &base : batch) base = "ACGTACGTACGTACGTN"[random() % 17];
    auto work = [&](size_t first) {
        for (size_t i = first; i < batches.size(); i += 2) {
            correct(batches[i]);
            if (fixed) batches[i] = compress(batches[i]);
        }
    };
    std::thread even(work, 0), odd(work, 1);
    even.join();
    odd.join();
    size_t written = 0;
    for (auto &batch : batches) written += fixed ? batch.size() : compress(batch).size(); /* HERE */
    std::printf("%zu bytes\n", written);
}
