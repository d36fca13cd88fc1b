/* Samples a loop of known length on the cycle counter, through cpuwhy's ring, and prints a tally as JSON. The ring is
 * small, so that it wraps. */
#include "linux/perf_ring.h"

#include <err.h>
#include <stdio.h>

enum { PERIOD = 10000, BURSTS = 20, TURNS = 2500000, RING_BYTES = 64 * KIB };

typedef struct {
    struct perf_event_header header;
    uint64_t ip, period;
} SampleRecord;

/* Returns the address of its two instructions. */
static uint64_t spin(uint64_t turns) {
    uint64_t start;
    __asm__ volatile("adr %0, 1f\n1: subs %1, %1, #1\n b.ne 1b" : "=&r"(start), "+r"(turns) : : "cc");
    return start;
}

int main(void) {
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_HARDWARE,
                                   .config = PERF_COUNT_HW_CPU_CYCLES,
                                   .sample_period = PERIOD,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD,
                                   .exclude_kernel = true};
    const int event = perf_kernel->open(&attr, 0, -1, -1, 0);
    PerfRing *ring = event < 0 ? NULL : perf_ring_map(event, RING_BYTES);
    if (!ring) err(1, "cannot sample cycles");
    int samples = 0, in_loop = 0;
    for (int burst = 0; burst < BURSTS; burst++) {
        const uint64_t loop = spin(TURNS);
        for (const SampleRecord *record; (record = (const void *)perf_ring_peek(ring)); perf_ring_consume(ring)) {
            if (record->header.type != PERF_RECORD_SAMPLE) continue;
            samples++;
            in_loop += record->ip - loop < 8 && record->period == PERIOD;
        }
    }
    printf("{\"samples\": %d, \"in_loop\": %d}\n", samples, in_loop);
    return 0;
}
