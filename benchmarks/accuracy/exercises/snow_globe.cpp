/* cause: dependency-chain. Each flake draws three random numbers, and each number needs the last; fixed, all three come
 * from one state, through powers of the multiplier. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <vector>

constexpr uint64_t MODULUS = 2147483647, ONCE = 48271;
constexpr uint64_t TWICE = ONCE * ONCE % MODULUS, THRICE = TWICE * ONCE % MODULUS;

struct Flake {
    int32_t x, y, z;
    int32_t weight;
};

static int32_t gust(uint64_t draw) {
    return int32_t(draw >> 23) - 128;
}

static void move(Flake &flake, uint64_t a, uint64_t b, uint64_t c) {
    flake.x += gust(a);
    flake.y += gust(b) - flake.weight;
    flake.z += gust(c);
}

NOINLINE static uint64_t shake(std::vector<Flake> &flakes, uint64_t state) {
    for (Flake &flake : flakes) {
        const uint64_t a = state * ONCE % MODULUS; /* HERE */
        const uint64_t b = a * ONCE % MODULUS;     /* HERE */
        state = b * ONCE % MODULUS;                /* HERE */
        move(flake, a, b, state);
    }
    return state;
}

NOINLINE static uint64_t shake_ahead(std::vector<Flake> &flakes, uint64_t state) {
    for (Flake &flake : flakes) {
        const uint64_t a = state * ONCE % MODULUS, b = state * TWICE % MODULUS;
        state = state * THRICE % MODULUS;
        move(flake, a, b, state);
    }
    return state;
}

int main(int argc, char **argv) {
    const auto step = wants_fix(argc, argv) ? shake_ahead : shake;
    std::vector<Flake> flakes(10000);
    for (Flake &flake : flakes) flake = {0, 100000, 0, int32_t(random_below(5))};
    uint64_t state = 1;
    for (int frame = 0; frame < 6500; frame++) state = step(flakes, state);
    uint64_t total = 0;
    for (const Flake &flake : flakes) total += uint32_t(flake.x + flake.y + flake.z);
    print_result(total);
}
