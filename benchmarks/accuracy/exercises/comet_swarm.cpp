/* cause: divider. The pull between two bodies is divided by the distance three times for each axis; fixed, one
 * reciprocal serves them all. */
#include "../support.h"

#include <cmath>
#include <vector>

struct Body {
    double x, y, z, mass;
};

struct Pull {
    double x = 0, y = 0, z = 0;
};

template <bool reciprocal> NOINLINE static Pull pull_on(const Body &comet, const std::vector<Body> &bodies) {
    Pull pull;
    for (const Body &body : bodies) {
        const double dx = body.x - comet.x, dy = body.y - comet.y, dz = body.z - comet.z;
        const double r = std::sqrt(dx * dx + dy * dy + dz * dz + 0.5); /* HERE */
        if constexpr (reciprocal) {
            const double scale = body.mass / (r * r * r);
            pull.x += dx * scale;
            pull.y += dy * scale;
            pull.z += dz * scale;
        } else {
            pull.x += body.mass / r / r * (dx / r); /* HERE */
            pull.y += body.mass * dy / r / r / r;   /* HERE */
            pull.z += body.mass * dz / r / r / r;   /* HERE */
        }
    }
    return pull;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const auto place = [] { return random_below(100000) / 100.0; };
    std::vector<Body> bodies(700), comets(500);
    for (Body &body : bodies) body = {place(), place(), place(), 1 + place()};
    for (Body &comet : comets) comet = {place(), place(), place(), 0};
    const int rounds = 140;
    for (int round = 0; round < rounds; round++)
        for (Body &comet : comets) {
            const Pull pull = fixed ? pull_on<true>(comet, bodies) : pull_on<false>(comet, bodies);
            comet.x += pull.x * 1e-3;
            comet.y += pull.y * 1e-3;
            comet.z += pull.z * 1e-3;
        }
    double spread = 0;
    for (const Body &comet : comets) spread += comet.x + comet.y + comet.z;
    print_result(uint64_t(spread * 10));
}
