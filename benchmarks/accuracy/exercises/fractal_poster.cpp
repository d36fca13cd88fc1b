/* cause: not-vectorised dependency-chain. Each point is iterated alone until it escapes; fixed, 32 points go together
 * until all have escaped. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <cmath>
#include <vector>

constexpr int WIDTH = 1280, HEIGHT = 1024, LANES = 32;

struct View {
    float left, top, step;
    int limit;
};

static int escape_time(float cr, float ci, int limit) {
    float re = 0, im = 0;
    int count = 0;
    while (count < limit) {
        if (std::fma(re, re, im * im) > 4) break;                   /* HERE */
        const float next = std::fma(re, re, std::fma(-im, im, cr)); /* HERE */
        im = std::fma(re + re, im, ci);                             /* HERE */
        re = next;
        count++;
    }
    return count;
}

static void escape_times(int *out, const View &view, int x, float ci) {
    float re[LANES] = {}, im[LANES] = {}, cr[LANES];
    int counts[LANES] = {};
    for (int lane = 0; lane < LANES; lane++) cr[lane] = view.left + float(x + lane) * view.step;
    for (int round = 0, active = 1; round < view.limit && active; round++) {
        active = 0;
        for (int lane = 0; lane < LANES; lane++) {
            const float r = re[lane], i = im[lane];
            const int inside = std::fma(r, r, i * i) <= 4;
            const float next_re = std::fma(r, r, std::fma(-i, i, cr[lane])), next_im = std::fma(r + r, i, ci);
            re[lane] = inside ? next_re : 4;
            im[lane] = inside ? next_im : 4;
            counts[lane] += inside;
            active |= inside;
        }
    }
    memcpy(out, counts, sizeof counts);
}

NOINLINE static void render(std::vector<int> &poster, const View &view, bool together) {
    for (int y = 0; y < HEIGHT; y++) {
        const float ci = view.top + float(y) * view.step;
        int *row = &poster[y * WIDTH];
        if (together)
            for (int x = 0; x < WIDTH; x += LANES) escape_times(row + x, view, x, ci);
        else
            for (int x = 0; x < WIDTH; x++) row[x] = escape_time(view.left + float(x) * view.step, ci, view.limit);
    }
}

int main(int argc, char **argv) {
    std::vector<int> poster(WIDTH * HEIGHT);
    uint64_t ink = 0;
    for (int limit : {200, 300, 400}) {
        render(poster, {-2, -1, 1.0F / 512, limit}, wants_fix(argc, argv));
        for (int count : poster) ink += count;
    }
    print_result(ink);
}
