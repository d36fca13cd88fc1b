/* cause: cache-conflict. Frames are dealt out to 32 channel buffers of 8 KiB, whose write positions share one L1 set;
 * fixed, each buffer is a line longer. */
#include "../support.h"

enum { CHANNELS = 32, FRAMES = 2048, PADDING = 16 };

NOINLINE static void deinterleave(int32_t *const *channels, const int16_t *input) {
    for (int frame = 0; frame < FRAMES; frame++)
        for (int channel = 0; channel < CHANNELS; channel++) channels[channel][frame] = *input++ * 256; /* HERE */
}

int main(int argc, char **argv) {
    static int16_t input[FRAMES * CHANNELS];
    for (int i = 0; i < FRAMES * CHANNELS; i++) input[i] = (int16_t)random_below(30000);
    const size_t spacing = wants_fix(argc, argv) ? FRAMES + PADDING : FRAMES;
    int32_t *storage = allocate_pages(CHANNELS * spacing * sizeof *storage, MADV_HUGEPAGE);
    int32_t *channels[CHANNELS];
    for (int channel = 0; channel < CHANNELS; channel++) channels[channel] = storage + channel * spacing;
    uint64_t checksum = 0;
    for (int period = 0; period < 5800; period++) {
        deinterleave(channels, input);
        checksum += channels[period % CHANNELS][period % FRAMES];
    }
    print_result(checksum);
}
