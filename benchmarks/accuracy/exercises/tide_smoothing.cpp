/* cause: none. A five-tap Gaussian filter over a padded row that fits the L1 cache, in vector instructions. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <vector>

NOINLINE static void smooth(std::vector<uint16_t> &out, const std::vector<uint16_t> &heights) {
    const uint16_t *in = heights.data();
    for (size_t i = 0; i < out.size(); i++) {
        const uint16_t outer = in[i] + in[i + 4], inner = in[i + 1] + in[i + 3];
        out[i] = uint16_t(outer + 4 * inner + 6 * in[i + 2] + 8) >> 4;
    }
}

int main() {
    const size_t samples = configured(4800);
    std::vector<uint16_t> heights(samples + 4), smoothed(samples);
    for (uint16_t &height : heights) height = random_below(4000);
    uint64_t total = 0;
    for (size_t harbour = 0; harbour < 500; harbour++) {
        for (size_t day = 0; day < 4000; day++) {
            smooth(smoothed, heights);
            touch(smoothed.data());
            total += smoothed[harbour + day];
        }
    }
    print_result(total);
}
