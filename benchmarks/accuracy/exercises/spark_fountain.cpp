/* cause: sparse-access. A step uses 16 bytes of each 176-byte particle; fixed, the moving parts are kept apart from the
 * rest. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

struct Motion {
    float height, speed, drag, age;
};

struct Look {
    std::string texture;
    std::shared_ptr<void> emitter;
    float colours[4][4];
    float corners[4][3];
};

struct Spark : Motion {
    Look look;
};

template <class Particle> NOINLINE static size_t step(std::vector<Particle> &particles, float dt) {
    size_t expired = 0;
    for (Particle &p : particles) {
        p.speed -= (8.f + p.drag) * dt;                    /* HERE */
        p.height = std::max(p.height + p.speed * dt, 0.f); /* HERE */
        p.age += dt;
        expired += p.age > 3.f; /* HERE */
    }
    return expired;
}

template <class Particle> static uint64_t simulate(size_t count) {
    std::vector<Particle> particles(count);
    for (Motion &p : particles) p = {1.f, float(random_below(40)), float(random_below(4)), float(random_below(3))};
    uint64_t expired = 0;
    const int rounds = 350;
    for (int round = 0; round < rounds; round++) expired += step(particles, 1.f / 128);
    return expired + uint64_t(particles[count / 2].height);
}

int main(int argc, char **argv) {
    const size_t count = 450000;
    if (wants_fix(argc, argv)) {
        std::vector<Look> looks(count);
        touch(looks.data());
        print_result(simulate<Motion>(count));
    } else {
        print_result(simulate<Spark>(count));
    }
}
