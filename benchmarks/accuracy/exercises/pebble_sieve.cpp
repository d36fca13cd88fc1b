/* cause: branch-mispredict. Half of the pebbles pass the sieve, in no order; fixed, they are sorted first. */
#include "../support.h"

#include <algorithm>
#include <vector>

int main(int argc, char **argv) {
    const size_t count = 200000;
    std::vector<int> sizes(count);
    std::vector<int> kept(count);
    for (int &size : sizes) size = static_cast<int>(random_below(256));
    if (wants_fix(argc, argv)) std::sort(sizes.begin(), sizes.end());

    uint64_t total = 0;
    for (int trial = 0; trial < 10; trial++) {
        for (int repeat = 0; repeat < 120; repeat++) {
            size_t used = 0;
            for (size_t i = 0; i < count; i++) {
                if (sizes[i] >= 128) { /* HERE */
                    total += sizes[i];
                    kept[used++] = sizes[i]; /* HERE */
                }
            }
            touch(kept.data());
        }
    }
    print_result(total);
}
