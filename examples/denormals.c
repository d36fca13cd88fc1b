/* cause: denormals. Echoes fade until they are too small for a normal number, and rounding then holds them there.
   The fix sets a level to zero once it is inaudible. */
#include "example.h"

enum { ECHOES = 256, STEPS_PER_BLOCK = 500, BLOCKS = 2500 };

SEPARATE static void fade(double *levels, double damping) {
    for (int echo = 0; echo < ECHOES; echo++) {
        levels[echo] /= damping; /* HERE */
    }
}

static void silence_inaudible(double *levels) {
    for (int echo = 0; echo < ECHOES; echo++)
        if (levels[echo] < 1e-20) levels[echo] = 0;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    static double levels[ECHOES];
    for (int echo = 0; echo < ECHOES; echo++) levels[echo] = echo + 1;

    uint64_t audible_steps = 0;
    for (int block = 0; block < BLOCKS; block++) {
        for (int step = 0; step < STEPS_PER_BLOCK; step++) {
            fade(levels, 1.1);
            audible_steps += levels[0] > 1e-6;
        }
        if (fixed) silence_inaudible(levels);
    }
    return print_result(audible_steps);
}
