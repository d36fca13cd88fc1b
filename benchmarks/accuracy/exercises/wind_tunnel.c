/* cause: divider. The flux of each cell divides six times by its density or by the grid spacing; fixed, it multiplies
 * by reciprocals. */
/* flags: -O3 -march=native -g */
#include "../support.h"

enum { CELLS = 400 };

struct gas {
    double density[CELLS], along[CELLS], across[CELLS], energy[CELLS];
};

struct flux {
    double mass[CELLS], heat[CELLS];
};

NOINLINE static void fluxes(const struct gas *restrict gas, struct flux *restrict out, double dx, double dy) {
    for (int i = 0; i < CELLS; i++) {
        const double u = gas->along[i] / gas->density[i];                           /* HERE */
        const double v = gas->across[i] / gas->density[i];                          /* HERE */
        const double heat = gas->energy[i] / gas->density[i] - (u * u + v * v) / 2; /* HERE */
        const double rate = u / dx + v / dy;                                        /* HERE */
        out->mass[i] = gas->density[i] * rate;
        out->heat[i] = heat * rate / 2.5; /* HERE */
    }
}

NOINLINE static void fluxes_v2(const struct gas *restrict gas, struct flux *restrict out, double dx, double dy) {
    const double per_dx = 1 / dx, per_dy = 1 / dy;
    for (int i = 0; i < CELLS; i++) {
        const double volume = 1 / gas->density[i];
        const double u = gas->along[i] * volume, v = gas->across[i] * volume;
        const double heat = gas->energy[i] * volume - (u * u + v * v) / 2;
        const double rate = u * per_dx + v * per_dy;
        out->mass[i] = gas->density[i] * rate;
        out->heat[i] = heat * rate * 0.4;
    }
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    static _Alignas(64) struct gas gas;
    static _Alignas(64) struct flux flux;
    for (int i = 0; i < CELLS; i++) {
        gas.density[i] = 1 + random_below(1000) * 1e-3;
        gas.along[i] = 1 + random_below(1000) * 1e-3;
        gas.across[i] = random_below(1000) * 1e-4;
        gas.energy[i] = 5 + random_below(1000) * 1e-3;
    }
    double total = 0;
    const int rounds = 1000000;
    for (int round = 0; round < rounds; round++) {
        (fixed ? fluxes_v2 : fluxes)(&gas, &flux, 0.3 + round * 1e-7, 0.7);
        total += flux.mass[round % CELLS] + flux.heat[round % CELLS];
    }
    print_result(total);
}
