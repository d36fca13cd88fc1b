/* cause: none. Rounds of add, rotate and xor on many independent blocks at once, all in the first-level cache. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <array>

constexpr size_t BLOCKS = 1280, STAGES = 27;
using Keys = std::array<uint32_t, STAGES>;

struct Page {
    alignas(64) std::array<uint32_t, BLOCKS> upper, lower;
};

template <int Bits> static constexpr uint32_t turn(uint32_t word) {
    return word << Bits | word >> (32 - Bits);
}

static inline void mix(uint32_t &x, uint32_t &y, uint32_t key) {
    x = (turn<24>(x) + y) ^ key;
    y = turn<3>(y) ^ x;
}

static Keys expand(uint32_t x, uint32_t y) {
    Keys keys;
    for (uint32_t stage = 0; stage < STAGES; stage++) {
        keys[stage] = y;
        mix(x, y, stage);
    }
    return keys;
}

NOINLINE static void encipher(Page &page, const Keys &keys) {
    for (size_t stage = 0; stage < STAGES; stage += 3) {
        const uint32_t three[] = {keys[stage], keys[stage + 1], keys[stage + 2]};
        for (size_t block = 0; block < page.upper.size(); block++)
            for (uint32_t key : three) mix(page.upper[block], page.lower[block], key);
    }
}

int main() {
    static Page page;
    for (uint32_t &word : page.upper) word = random_below(1u << 31);
    const Keys keys = expand(random_below(1u << 31), random_below(1u << 31));
    uint64_t total = 0;
    const int rounds = 250000;
    for (int round = 0; round < rounds; round++) {
        encipher(page, keys);
        total += page.lower[round % BLOCKS];
    }
    print_result(total);
}
