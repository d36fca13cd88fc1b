/* cause: serial-phase. Reads are mapped on two threads, but the seeds are picked on one; fixed, on both.
 * After https://github.com/ksahlin/strobealign/pull/307 */
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

constexpr size_t WINDOWS = 200000, WINDOW = 4000, READS = 800000;

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    return x ^ x >> 29;
}

static void pick_seeds(const std::vector<uint8_t> &genome, std::vector<uint64_t> &seeds, size_t from, size_t to) {
    for (size_t w = from; w < to; w++) {
        uint64_t kmer = 0, least = UINT64_MAX;
        for (size_t i = 0; i < WINDOW; i++) {       /* HERE */
            kmer = kmer << 2 | genome[w * 20 + i];  /* HERE */
            least = std::min(least, mix(kmer + w)); /* HERE */
        }
        seeds[w] = least;
    }
}

template <typename Work> static void on_two_threads(size_t count, Work work) {
    std::thread other(work, 0, count / 2);
    work(count / 2, count);
    other.join();
}

int main(int argc, char **argv) {
    bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    std::vector<uint8_t> genome(WINDOWS * 20 + WINDOW);
    for (size_t i = 0; i < genome.size(); i++) genome[i] = mix(mix(i)) & 3;
    std::vector<uint64_t> seeds(WINDOWS);
    if (fixed)
        on_two_threads(WINDOWS, [&](size_t from, size_t to) { pick_seeds(genome, seeds, from, to); });
    else
        pick_seeds(genome, seeds, 0, WINDOWS); /* HERE */
    std::sort(seeds.begin(), seeds.end());
    std::vector<uint32_t> places(READS);
    on_two_threads(READS, [&](size_t from, size_t to) {
        for (size_t r = from; r < to; r++)
            places[r] = std::lower_bound(seeds.begin(), seeds.end(), mix(r) >> 11) - seeds.begin();
    });
    uint64_t sum = 0;
    for (uint32_t place : places) sum += place;
    std::printf("%lu\n", sum);
}
