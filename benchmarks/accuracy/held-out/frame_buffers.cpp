/* cause: page-faults. Each frame is drawn in a new 40 MB vector, which malloc maps and unmaps; fixed, one vector is
 * refilled. */
#include "../support.h"

#include <vector>

constexpr size_t WIDTH = 4096;
constexpr size_t HEIGHT = 2400;

NOINLINE static uint32_t render(std::vector<uint32_t> &canvas, uint32_t frame) {
    canvas.assign(WIDTH * HEIGHT, 0xff000000 + frame); /* HERE */
    for (size_t y = 0; y < HEIGHT; y++) canvas[y * WIDTH + frame] = 0xffffffff;
    return canvas[WIDTH * HEIGHT / 2 + 7];
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<uint32_t> kept;
    uint64_t checksum = 0;
    for (uint32_t frame = 0; frame < 45; frame++) {
        std::vector<uint32_t> fresh;
        checksum += render(fixed ? kept : fresh, frame);
    }
    print_result(checksum);
}
