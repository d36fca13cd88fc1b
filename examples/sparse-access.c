/* cause: sparse-access. Interleaved audio is summed channel by channel, which uses 4 bytes of each line fetched.
   The fix reads it frame by frame, in the order in which it is stored. */
#include "example.h"

enum { CHANNELS = 48, FRAMES = 600000, ROUNDS = 4 };

typedef int32_t frame[CHANNELS];

SEPARATE static void sum_by_channel(int64_t *sums, frame *audio) {
    for (int channel = 0; channel < CHANNELS; channel++) {
        for (size_t i = 0; i < FRAMES; i++) {
            sums[channel] += audio[i][channel]; /* HERE */
        }
    }
}

SEPARATE static void sum_by_frame(int64_t *sums, frame *audio) {
    for (size_t i = 0; i < FRAMES; i++)
        for (int channel = 0; channel < CHANNELS; channel++) sums[channel] += audio[i][channel];
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    frame *audio = allocate(FRAMES * sizeof *audio);
    for (int i = 0; i < FRAMES; i++) audio[i][i % CHANNELS] = i;

    int64_t sums[CHANNELS] = {0};
    for (int round = 0; round < ROUNDS; round++) (fixed ? sum_by_frame : sum_by_channel)(sums, audio);
    return print_result(sums[0] + sums[CHANNELS - 1]);
}
