/* cause: not-vectorised. Two tracks are mixed one sample at a time, though no sample depends on another.
   The fix mixes four samples with each instruction. */
#include "example.h"

enum { SAMPLES = 1280, LANES = 4, ROUNDS = 700000 };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

SEPARATE static void mix(float *out, const float *voice, const float *music, float balance) {
    for (int i = 0; i < SAMPLES; i++) {
        out[i] = voice[i] * balance + music[i] * (1 - balance); /* HERE */
    }
}

SEPARATE static void mix_lanes(lanes *out, const lanes *voice, const lanes *music, float balance) {
    for (int i = 0; i < SAMPLES / LANES; i++) out[i] = voice[i] * balance + music[i] * (1 - balance);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    float *out = allocate(3UL * SAMPLES * sizeof(float)), *voice = out + SAMPLES, *music = voice + SAMPLES;
    for (int i = 0; i < SAMPLES; i++) voice[i] = i, music[i] = 2 * i;

    for (int round = 0; round < ROUNDS; round++) {
        if (fixed)
            mix_lanes((lanes *)out, (lanes *)voice, (lanes *)music, 0.25F);
        else
            mix(out, voice, music, 0.25F);
    }
    return print_result(out[SAMPLES - 1]);
}
