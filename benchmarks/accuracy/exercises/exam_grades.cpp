/* cause: none. Random marks are sorted into grades by counting those that reach each boundary, in whole vectors and
 * without branches. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <memory>

constexpr size_t candidates = 4096;
using Boundaries = std::array<int16_t, 5>;

struct alignas(64) Sitting {
    std::array<int16_t, candidates> written, oral;
};

NOINLINE static std::array<int, 6> grade(const Sitting &sitting, Boundaries boundaries, int16_t oral_weight) {
    std::array<int16_t, 5> reached{};
    for (size_t i = 0; i < candidates; i++) {
        const int16_t marks = 4 * sitting.written[i] + oral_weight * sitting.oral[i];
        for (size_t k = 0; k < boundaries.size(); k++) reached[k] += marks > boundaries[k];
    }
    std::array<int, 6> grades;
    int remaining = candidates;
    for (size_t k = 0; k < reached.size(); k++) {
        grades[k] = remaining - reached[k];
        remaining = reached[k];
    }
    grades.back() = remaining;
    return grades;
}

int main() {
    const auto sitting = std::make_unique<Sitting>();
    const auto any_mark = [] { return random_below(101); };
    std::generate(sitting->written.begin(), sitting->written.end(), any_mark);
    std::generate(sitting->oral.begin(), sitting->oral.end(), any_mark);
    uint64_t result = 0;
    const int rounds = 2600000;
    for (int round = 0; round < rounds; round++) {
        Boundaries boundaries{150, 230, 310, 390, 470};
        for (int16_t &boundary : boundaries) boundary += round % 32;
        result += grade(*sitting, boundaries, 1 + round % 3)[round % 6];
    }
    print_result(result);
}
