/* cause: not-vectorised. A byte store may change the object's own fields, so the loop reloads them and handles one
 * pixel at a time; fixed, they are copied to locals first and the loop is vectorised. */
/* flags: -O3 -g */
#include "../support.h"
#include <vector>

constexpr int ROUNDS = 90000;

struct Fade {
    std::vector<uint8_t> from, to, shown;
    uint8_t progress = 0;

    NOINLINE void blend() {
        for (size_t i = 0; i < shown.size(); i++)                            /* HERE */
            shown[i] = (from[i] * (256 - progress) + to[i] * progress) >> 8; /* HERE */
    }

    NOINLINE void blend_with_locals() {
        const uint8_t *a = from.data(), *b = to.data(), share = progress;
        uint8_t *out = shown.data();
        for (size_t i = 0, count = shown.size(); i < count; i++) out[i] = (a[i] * (256 - share) + b[i] * share) >> 8;
    }
};

int main(int argc, char **argv) {
    const size_t pixels = configured(7680), last = pixels - 1;
    Fade fade;
    for (size_t i = 0; i < pixels; i++) {
        fade.from.push_back(random_below(256));
        fade.to.push_back(random_below(256));
    }
    fade.shown.resize(pixels);
    const bool fixed = wants_fix(argc, argv);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        fade.progress = round;
        fixed ? fade.blend_with_locals() : fade.blend();
        total += fade.shown[std::min<size_t>(round % 8192, last)];
    }
    print_result(total);
}
