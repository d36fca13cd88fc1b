/* cause: 4k-aliasing. The output starts just past a multiple of 4096 bytes from the input, so each load has the same
   low 12 address bits as a pending store, and is held back. The fix moves the output by half a page. */
#include "example.h"

enum { SAMPLES = 1024, PAGE_BYTES = 4096, ROUNDS = 1200000 };

SEPARATE static void amplify(float *out, const float *in, float gain) {
    for (int i = 0; i < SAMPLES; i++) {
        out[i] = in[i] * gain + 1; /* HERE */
    }
}

int main(int argc, char **argv) {
    size_t distance = 2 * PAGE_BYTES + (wants_fix(argc, argv) ? PAGE_BYTES / 2 : sizeof(float));
    float *in = allocate(distance + SAMPLES * sizeof(float));
    float *out = in + distance / sizeof(float);
    for (int i = 0; i < SAMPLES; i++) in[i] = i;

    for (int round = 0; round < ROUNDS; round++) amplify(out, in, 3);
    return print_result(out[SAMPLES - 1]);
}
