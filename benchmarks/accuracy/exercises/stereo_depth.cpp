/* cause: cache-conflict. The 64 cost planes of a stereo matcher are 64 KB each, so the costs of one pixel all fall in
 * one cache set; fixed, the planes are a line further apart. */
#include "../support.h"

#include <algorithm>
#include <numeric>
#include <vector>

template <class T> class Stack {
  public:
    Stack(size_t layers, size_t extent)
        : extent(extent), cells(static_cast<T *>(allocate_pages(layers * extent * sizeof(T), MADV_HUGEPAGE))) {}
    T &operator()(size_t layer, size_t pixel) const {
        return cells[layer * extent + pixel];
    }

  private:
    size_t extent;
    T *cells;
};

constexpr size_t PIXELS = 256 * 128, SHIFTS = 64;

static void measure(const Stack<uint16_t> &costs) {
    std::vector<int> left(PIXELS), right(PIXELS + SHIFTS);
    for (int &value : left) value = random_below(1024);
    for (int &value : right) value = random_below(1024);
    for (size_t shift = 0; shift < SHIFTS; shift++)
        for (size_t pixel = 0; pixel < PIXELS; pixel++) costs(shift, pixel) = abs(left[pixel] - right[pixel + shift]);
}

NOINLINE static void choose(const Stack<uint16_t> &costs, uint32_t bias, std::vector<uint8_t> &depth) {
    for (size_t pixel = 0; pixel < PIXELS; pixel++) {
        uint32_t best = UINT32_MAX;
        for (uint32_t shift = 0; shift < SHIFTS; shift++)
            best = std::min(best, (uint32_t(costs(shift, pixel)) << 8) + shift * bias); /* HERE */
        depth[pixel] = best & 255;
    }
}

int main(int argc, char **argv) {
    const Stack<uint16_t> costs(SHIFTS, wants_fix(argc, argv) ? PIXELS + 32 : PIXELS);
    measure(costs);
    std::vector<uint8_t> depth(PIXELS);
    uint64_t total = 0;
    const int rounds = 115;
    for (int round = 0; round < rounds; round++) {
        choose(costs, 1 + 256 * (round % 4), depth);
        total = std::accumulate(depth.begin(), depth.end(), total);
    }
    print_result(total);
}
