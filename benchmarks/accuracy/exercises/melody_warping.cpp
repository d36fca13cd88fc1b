/* cause: dependency-chain. Each cell of an alignment waits for the cell to its left; fixed, four tunes are aligned side
 * by side. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

using Tune = std::vector<float>;

template <size_t lanes> NOINLINE static uint64_t align(const Tune &hummed, const Tune *tunes, float stretch) {
    const size_t length = tunes[0].size();
    std::vector<std::array<float, lanes>> row(length), notes(length);
    for (size_t j = 0; j < length; j++)
        for (size_t lane = 0; lane < lanes; lane++) {
            row[j][lane] = 4.f * j;
            notes[j][lane] = tunes[lane][j];
        }
    for (float pitch : hummed) {
        std::array<float, lanes> left, diagonal = row[0];
        left.fill(1e6f);
        for (size_t j = 0; j < length; j++) {
            const std::array<float, lanes> up = row[j];
            for (size_t lane = 0; lane < lanes; lane++) {
                const float best = std::min(diagonal[lane], std::min(up[lane], left[lane]) + stretch); /* HERE */
                left[lane] = best + std::fabs(pitch - notes[j][lane]);                                 /* HERE */
            }
            row[j] = left; /* HERE */
            diagonal = up;
        }
    }
    uint64_t total = 0;
    for (float cost : row.back()) total += uint64_t(cost);
    return total;
}

static Tune compose(size_t length) {
    Tune tune(length);
    std::generate(tune.begin(), tune.end(), [] { return 48 + random_below(24); });
    return tune;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Tune> songbook(32);
    for (Tune &tune : songbook) tune = compose(600);
    const float stretch = configured(3);
    uint64_t total = 0;
    const int rounds = 36;
    for (int round = 0; round < rounds; round++) {
        const Tune hummed = compose(500);
        for (size_t i = 0; i < songbook.size(); i += fixed ? 4 : 1)
            total += fixed ? align<4>(hummed, &songbook[i], stretch) : align<1>(hummed, &songbook[i], stretch);
    }
    print_result(total);
}
