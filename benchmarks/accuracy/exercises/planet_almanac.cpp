/* cause: dependency-chain. Kepler's equation is iterated for one orbit at a time, each step waiting for the polynomial
 * of the last; fixed, six orbits take their steps together. */
/* flags: -O3 -march=native -fno-tree-vectorize -g */
#include "../support.h"

#include <vector>

struct Orbit {
    double phase, eccentricity;
};

static inline double sine(double x) {
    constexpr double terms[] = {-1 / 39916800., 1 / 362880., -1 / 5040., 1 / 120., -1 / 6., 1};
    const double square = x * x; /* HERE */
    double sum = 1 / 6227020800.;
    for (double term : terms) sum = sum * square + term; /* HERE */
    return sum * x;                                      /* HERE */
}

template <int Count> static inline void solve(const Orbit *orbits, double time, int steps, double *angles) {
    double guess[Count];
    for (int k = 0; k < Count; k++) guess[k] = orbits[k].phase + time;
    for (int step = 0; step < steps; step++)
        for (int k = 0; k < Count; k++)
            guess[k] = orbits[k].phase + time + orbits[k].eccentricity * sine(guess[k]); /* HERE */
    for (int k = 0; k < Count; k++) angles[k] = guess[k];
}

template <int Count>
NOINLINE static void tabulate(const std::vector<Orbit> &orbits, double time, std::vector<double> &angles) {
    const int steps = configured(60);
    for (size_t i = 0; i < orbits.size(); i += Count) solve<Count>(&orbits[i], time, steps, &angles[i]);
}

int main(int argc, char **argv) {
    const auto compute = wants_fix(argc, argv) ? tabulate<6> : tabulate<1>;
    std::vector<Orbit> orbits(1200);
    for (Orbit &orbit : orbits) orbit = {0.1 + random_below(2000) * 1e-3, random_below(800) * 1e-3};
    std::vector<double> angles(orbits.size());
    uint64_t total = 0;
    const int rounds = 1200;
    for (int round = 0; round < rounds; round++) {
        compute(orbits, round * 1e-4, angles);
        for (double angle : angles) total += int64_t(angle * 1000);
    }
    print_result(total);
}
