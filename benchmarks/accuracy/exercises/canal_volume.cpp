/* cause: call-overhead not-vectorised. Each sounding goes through two std::function calls that do almost nothing;
 * fixed, the same lambdas are template arguments. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <functional>
#include <vector>

struct Stretch {
    int32_t water_level;
    std::vector<int32_t> bed;
};

template <class Depth, class Width>
NOINLINE static int64_t integrate(const std::vector<int32_t> &bed, const Depth &depth, const Width &width) {
    int64_t volume = 0;
    for (int32_t height : bed) {
        const int32_t water = depth(height); /* HERE */
        volume += water * width(water);      /* HERE */
    }
    return volume;
}

using Curve = std::function<int32_t(int32_t)>;

static int64_t volume_of(const Stretch &stretch, int32_t rain, bool direct) {
    const int32_t level = stretch.water_level + rain;
    const auto depth = [level](int32_t height) { return std::max(level - height, 0); }; /* HERE */
    const auto width = [](int32_t water) { return 900 + water / 2; };                   /* HERE */
    if (direct) return integrate(stretch.bed, depth, width);
    return integrate(stretch.bed, Curve(depth), Curve(width));
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Stretch> canal(12);
    for (Stretch &stretch : canal) {
        stretch.water_level = 300 + random_below(100);
        stretch.bed.resize(2000 + random_below(2000));
        for (int32_t &height : stretch.bed) height = random_below(250);
    }
    uint64_t total = 0;
    const int rounds = 7000;
    for (int round = 0; round < rounds; round++)
        for (const Stretch &stretch : canal) total += volume_of(stretch, round % 40, fixed);
    print_result(total);
}
