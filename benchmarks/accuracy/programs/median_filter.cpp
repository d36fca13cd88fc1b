/* cause: branch-mispredict. std::sort compares noisy samples, nine at a time; fixed, the same insertion sort uses
 * arithmetic in place of branches. */
#include "../support.h"

#include <algorithm>
#include <array>
#include <vector>

using Window = std::array<int, 9>;

static void sort_without_branches(Window &window) {
#pragma GCC unroll 8
    for (size_t next = 1; next < window.size(); next++) {
        int carried = window[next];
#pragma GCC unroll 8
        for (size_t i = 0; i < next; i++) {
            const int gap = carried - window[i];
            const int shortfall = gap & (gap >> 31);
            window[i] += shortfall;
            carried -= shortfall;
        }
        window[next] = carried;
    }
}

NOINLINE static uint64_t sum_of_medians(const std::vector<Window> &bursts, bool branchless) {
    uint64_t sum = 0;
    for (Window window : bursts) {
        if (branchless)
            sort_without_branches(window);
        else
            std::sort(window.begin(), window.end()); /* HERE */
        sum += window[window.size() / 2];
    }
    return sum;
}

int main(int argc, char **argv) {
    std::vector<Window> bursts(20000);
    for (Window &window : bursts)
        for (int &sample : window) sample = random_below(4096);
    uint64_t sum = 0;
    for (int round = 0; round < 600; round++) {
        sum += sum_of_medians(bursts, wants_fix(argc, argv));
        touch(bursts.data());
    }
    print_result(sum);
}
