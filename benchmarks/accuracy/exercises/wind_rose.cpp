/* cause: dependency-chain store-forwarding. The wind seldom turns, so each reading adds to the bin that the last one
 * has just stored; fixed, four histograms take turns. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <array>
#include <numeric>
#include <vector>

struct Reading {
    float speed;
    uint32_t heading;
};

using Rose = std::array<double, 16>;

static size_t sector(const Reading &reading) {
    return (reading.heading + 32) / 64 % 16;
}

template <size_t copies> NOINLINE static Rose wind_run(const std::vector<Reading> &readings) {
    std::array<Rose, copies> roses{};
    for (size_t i = 0; i < readings.size(); i += copies)
        for (size_t copy = 0; copy < copies; copy++) {
            const Reading &reading = readings[i + copy];
            roses[copy][sector(reading)] += reading.speed; /* HERE */
        }
    for (size_t copy = 1; copy < copies; copy++)
        for (size_t bin = 0; bin < roses[0].size(); bin++) roses[0][bin] += roses[copy][bin];
    return roses[0];
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Reading> readings(28800);
    uint32_t prevailing = 0;
    for (Reading &reading : readings) {
        if (random_below(900) == 0) prevailing = 64 * random_below(16);
        reading = {random_below(160) / 8.f, prevailing + uint32_t(random_below(30))};
    }
    uint64_t result = 0;
    const int rounds = 8000;
    for (int round = 0; round < rounds; round++) {
        touch(readings.data());
        const Rose rose = fixed ? wind_run<4>(readings) : wind_run<1>(readings);
        result += uint64_t(8 * rose[round % rose.size()]);
    }
    print_result(result);
}
