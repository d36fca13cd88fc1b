#include "arch/identify.h"

#include "linux/clock.h"

#include <cpuid.h>
#include <math.h>

bool identify_cpuid(uint32_t leaf, uint32_t subleaf, CpuidRegisters *registers) {
    __cpuid_count(leaf, subleaf, registers->eax, registers->ebx, registers->ecx, registers->edx);
    return true;
}

typedef struct {
    double seconds;
    uint64_t ticks;
} Instant;

/* The tightest of a few tries, since an interrupt may fall between the two clocks. */
static Instant read_both_clocks(void) {
    Instant best = {0};
    double tightest = INFINITY;
    for (int i = 0; i < 5; i++) {
        const double before = clock_seconds(CLOCK_MONOTONIC_RAW);
        const uint64_t ticks = __builtin_ia32_rdtsc();
        const double gap = clock_seconds(CLOCK_MONOTONIC_RAW) - before;
        if (gap < tightest) best = (Instant){before + gap / 2, ticks};
        tightest = fmin(tightest, gap);
    }
    return best;
}

/* Only recent Intel CPUs state it, so it is timed. */
double identify_timer_hz(void) {
    const Instant start = read_both_clocks();
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    const Instant end = read_both_clocks();
    return (end.ticks - start.ticks) / (end.seconds - start.seconds);
}
