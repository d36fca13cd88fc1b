/* cause: none. A branch on the data in a hot loop, but the data is sorted and in the cache. */
#include "../support.h"

#include <algorithm>
#include <vector>

int main() {
    std::vector<uint32_t> grams(3000);
    std::vector<uint32_t> large(grams.size());
    for (uint32_t &weight : grams) weight = 40 + random_below(40);
    std::sort(grams.begin(), grams.end());

    uint64_t packed = 0, loose = 0;
    for (int day = 0; day < 400; day++) {
        for (int batch = 0; batch < 1000; batch++) {
            size_t used = 0;
            for (uint32_t weight : grams) {
                if (weight >= 60) {
                    large[used++] = weight;
                    packed += weight * 3 + (weight >> 2);
                } else {
                    loose += weight * 5 + (weight >> 3);
                }
            }
            touch(large.data());
        }
    }
    print_result(packed + loose);
}
