/* cause: sparse-access. Each sensor's energy is summed on its own from 6 MB of interleaved samples, which fit L3 but
 * not L2, and 2 bytes of each cache line are used; fixed, the samples are read in the order they are stored. */
#include "../support.h"

enum { SENSORS = 160, SAMPLES = 20000, ROUNDS = 150 };

typedef int16_t frame[SENSORS];

NOINLINE static void energy_by_sensor(const frame *restrict frames, uint32_t *restrict energy) {
    for (int sensor = 0; sensor < SENSORS; sensor++) {
        uint32_t sum = 0;
        const size_t channel = configured(sensor);
        for (int t = 0; t < SAMPLES; t++) sum += frames[t][channel] * frames[t][channel]; /* HERE */
        energy[sensor] += sum;
    }
}

NOINLINE static void energy_by_frame(const frame *restrict frames, uint32_t *restrict energy) {
    for (int t = 0; t < SAMPLES; t++)
        for (int sensor = 0; sensor < SENSORS; sensor++) energy[sensor] += frames[t][sensor] * frames[t][sensor];
}

int main(int argc, char **argv) {
    frame *frames = allocate_pages(SAMPLES * sizeof(frame), MADV_HUGEPAGE);
    for (int t = 0; t < SAMPLES; t++)
        for (int sensor = 0; sensor < SENSORS; sensor++) frames[t][sensor] = (int)random_below(200) - 100;
    static uint32_t energy[SENSORS];
    for (int round = 0; round < ROUNDS; round++)
        (wants_fix(argc, argv) ? energy_by_frame : energy_by_sensor)(frames, energy);
    uint64_t total = 0;
    for (int sensor = 0; sensor < SENSORS; sensor++) total += energy[sensor];
    print_result(total);
}
