/* cause: not-vectorised. A store of a byte might change the picture's own size or pointers, so the blend goes a byte at
 * a time; fixed, they are copied to local variables first. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <vector>

struct Picture {
    size_t width, height;
    std::vector<uint8_t> luma;

    Picture(size_t width, size_t height) : width(width), height(height), luma(width * height) {
        for (uint8_t &value : luma) value = random_below(256);
    }
};

static inline uint8_t blend(uint8_t below, uint8_t above, uint8_t cover) {
    return uint16_t(below * (256 - cover) + above * cover) >> 8; /* HERE */
}

NOINLINE static void compose(Picture &screen, const Picture &camera, const Picture &logo, const Picture &matte) {
    for (size_t i = 0; i < screen.width * screen.height; i++)                /* HERE */
        screen.luma[i] = blend(camera.luma[i], logo.luma[i], matte.luma[i]); /* HERE */
}

NOINLINE static void compose_v2(Picture &screen, const Picture &camera, const Picture &logo, const Picture &matte) {
    const size_t size = screen.width * screen.height;
    const uint8_t *below = camera.luma.data(), *above = logo.luma.data(), *cover = matte.luma.data();
    uint8_t *out = screen.luma.data();
    for (size_t i = 0; i < size; i++) out[i] = blend(below[i], above[i], cover[i]);
}

int main(int argc, char **argv) {
    const auto draw = wants_fix(argc, argv) ? compose_v2 : compose;
    const size_t width = configured(320), height = configured(180);
    Picture screen(width, height), camera(width, height), logo(width, height), matte(width, height);
    uint64_t total = 0;
    const int rounds = 12000;
    for (int round = 0; round < rounds; round++) {
        const size_t spot = random_below(width * height);
        camera.luma[spot] = round;
        draw(screen, camera, logo, matte);
        total += screen.luma[spot];
    }
    print_result(total);
}
