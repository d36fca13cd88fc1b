/* cause: none. A matrix product that fits the L1 cache, with a strip of the result kept in vector registers. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <vector>

constexpr size_t JARS = 24, SPICES = 48, TRAITS = 96;
constexpr size_t LANES = 8, STRIP = TRAITS / LANES;
using Lanes = float __attribute__((vector_size(LANES * sizeof(float))));

NOINLINE static void mix(float *flavours, const float *amounts, const float *profiles) {
    for (size_t jar = 0; jar < JARS; jar++) {
        Lanes sums[STRIP] = {};
        for (size_t spice = 0; spice < SPICES; spice++) {
            const float amount = amounts[jar * SPICES + spice];
            for (size_t i = 0; i < STRIP; i++) {
                Lanes traits;
                memcpy(&traits, profiles + spice * TRAITS + i * LANES, sizeof traits);
                sums[i] += amount * traits;
            }
        }
        for (size_t i = 0; i < STRIP; i++) {
            const Lanes sum = sums[i];
            memcpy(flavours + jar * TRAITS + i * LANES, &sum, sizeof sum);
        }
    }
}

int main() {
    alignas(64) static float profiles[SPICES * TRAITS];
    std::vector<float> amounts(JARS * SPICES), flavours(JARS * TRAITS);
    for (float &amount : amounts) amount = float(random_below(8));
    for (float &strength : profiles) strength = float(random_below(16));
    uint64_t total = 0;
    for (size_t tasting = 0; tasting < 330000; tasting++) {
        mix(flavours.data(), amounts.data(), profiles);
        touch(flavours.data());
        total += uint64_t(flavours[tasting % flavours.size()]);
    }
    print_result(total);
}
