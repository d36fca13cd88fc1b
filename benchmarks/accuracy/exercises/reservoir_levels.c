/* cause: dependency-chain. Each hour's level is a multiply, an add and a limit away from the last, and reservoirs are
 * simulated one at a time; fixed, all advance by an hour in turn. */
#include "../support.h"

enum { RESERVOIRS = 8, HOURS = 2000, ROUNDS = 45000 };

static double rain[HOURS];

struct reservoir {
    double level, retained, catchment, capacity;
};

static inline double next_level(const struct reservoir *r, double level, double rainfall) {
    level = level * r->retained + rainfall * r->catchment; /* HERE */
    return level < r->capacity ? level : r->capacity;      /* HERE */
}

NOINLINE static void simulate_each(struct reservoir *all) {
    for (int i = 0; i < RESERVOIRS; i++) {
        double level = all[i].level;
        for (int hour = 0; hour < HOURS; hour++) level = next_level(&all[i], level, rain[hour]); /* HERE */
        all[i].level = level;
    }
}

NOINLINE static void simulate_together(struct reservoir *restrict all) {
    for (int hour = 0; hour < HOURS; hour++)
#pragma GCC unroll 8
        for (int i = 0; i < RESERVOIRS; i++) all[i].level = next_level(&all[i], all[i].level, rain[hour]);
}

int main(int argc, char **argv) {
    struct reservoir all[RESERVOIRS];
    for (int i = 0; i < RESERVOIRS; i++) all[i] = (struct reservoir){100, 0.99 - i * 0.002, 1 + i * 0.3, 1000};
    for (int hour = 0; hour < HOURS; hour++) rain[hour] = random_below(100) * 0.1;
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        (wants_fix(argc, argv) ? simulate_together : simulate_each)(all);
        total += (uint64_t)all[round % RESERVOIRS].level;
    }
    print_result(total);
}
