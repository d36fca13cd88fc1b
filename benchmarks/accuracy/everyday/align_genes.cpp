/* cause: unoptimised-build. A misspelt variable in the makefile drops -O; fixed runs the -O2 build.
 * After https://github.com/ariloytynoja/prank-msa/pull/31 */
#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <unistd.h>
#include <vector>

static int alignment_score(const std::string &a, const std::string &b) {
    const int gap = -2;
    std::vector<int> above(b.size() + 1), row(b.size() + 1);
    for (size_t j = 0; j <= b.size(); j++) above[j] = gap * static_cast<int>(j);
    for (size_t i = 1; i <= a.size(); i++) {
        row[0] = gap * static_cast<int>(i);
        for (size_t j = 1; j <= b.size(); j++) {                             /* HERE */
            int paired = above[j - 1] + (a[i - 1] == b[j - 1] ? 2 : -1);     /* HERE */
            row[j] = std::max(paired, std::max(above[j], row[j - 1]) + gap); /* HERE */
        }
        above.swap(row);
    }
    return above.back();
}

int main(int argc, char **argv) {
    if (argc > 1 && std::string(argv[1]) == "fixed") {
        std::string optimised = std::string(argv[0]) + ".O2";
        execl(optimised.c_str(), optimised.c_str(), nullptr);
        return 1;
    }
    std::mt19937 random(9);
    std::string reference(1500, 'A');
    for (char &base : reference) base = "ACGT"[random() % 4];
    std::string gene = reference;
    for (int generation = 0; generation < 30; generation++) {
        for (int change = 0; change < 20; change++) gene[random() % gene.size()] = "ACGT"[random() % 4];
        gene.erase(random() % gene.size(), 3);
        std::printf("%d\n", alignment_score(reference, gene));
    }
}
