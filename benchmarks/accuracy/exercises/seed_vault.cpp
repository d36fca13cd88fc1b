/* cause: memory-latency tlb-miss. Each random read is followed by enough work that few misses overlap; fixed, later
 * reads are prefetched. */
#include "../support.h"

#include <vector>

int main(int argc, char **argv) {
    const bool prefetch = wants_fix(argc, argv);
    const size_t packets = 16 << 20, requests = 1000000, ahead = 16;
    std::vector<uint64_t> vault(packets);
    for (size_t i = 0; i < packets; i++) vault[i] = i;
    std::vector<uint32_t> wanted(requests + ahead);
    for (uint32_t &index : wanted) index = random_below(packets);

    uint64_t total = 0;
    for (uint64_t repeat = 0; repeat < 14; repeat++) {
        for (size_t i = 0; i < requests; i++) {
            if (prefetch) __builtin_prefetch(&vault[wanted[i + ahead]]);
            uint64_t label = vault[wanted[i]] + repeat;                                         /* HERE */
            for (int round = 0; round < 8; round++) label = (label ^ label >> 27) * 0x2545f491; /* HERE */
            total += label;
        }
        touch(vault.data());
    }
    print_result(total);
}
