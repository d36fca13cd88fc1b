/* cause: sparse-access. The loop changes every sixteenth int, one in each cache line; fixed, the ints that it changes
 * are next to each other. */
#include "../support.h"

int main(int argc, char **argv) {
    const size_t gauges = 2000000;
    const size_t step = configured(wants_fix(argc, argv) ? 1 : 16);
    const size_t length = gauges * step;
    unsigned *readings = calloc(length, sizeof *readings);
    if (!readings) return 1;
    for (size_t gauge = 0; gauge < gauges; gauge++) readings[gauge * step] = gauge;

    for (int trial = 0; trial < 7; trial++) {
        for (int repeat = 0; repeat < 18; repeat++) {
            for (size_t i = 0; i < length; i += step) readings[i] *= 3; /* HERE */
            touch(readings);
        }
    }

    uint64_t total = 0;
    for (size_t i = 0; i < length; i += step) total += readings[i];
    print_result(total);
    free(readings);
    return 0;
}
