/* cause: memory-bandwidth. Every time step streams 192 MB for one multiply-add a cell; the fix takes a cache-sized
 * block through all the steps. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { CELLS = 12 << 20, BLOCK = 8192, STEPS = 60 };

typedef struct {
    double *salinity, *inflow;
} Ocean;

static Ocean survey(void) {
    Ocean ocean = {allocate_pages(CELLS * sizeof(double), MADV_HUGEPAGE),
                   allocate_pages(CELLS * sizeof(double), MADV_HUGEPAGE)};
    for (int i = 0; i < CELLS; i++) ocean.salinity[i] = 35, ocean.inflow[i] = i & 63;
    return ocean;
}

NOINLINE static void advance(Ocean ocean, size_t begin, size_t end, double rate) {
    for (size_t i = begin; i < end; i++) ocean.salinity[i] += rate * ocean.inflow[i]; /* HERE */
}

int main(int argc, char **argv) {
    size_t block = wants_fix(argc, argv) ? BLOCK : CELLS;
    Ocean ocean = survey();
    for (size_t begin = 0; begin < CELLS; begin += block)
        for (int step = 0; step < STEPS; step++) advance(ocean, begin, begin + block, 0.125 * (step % 5));
    double salt = 0;
    for (size_t i = 0; i < CELLS; i++) salt += ocean.salinity[i];
    print_result(salt);
}
