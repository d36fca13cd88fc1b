#include "arch/identify.h"

#include <glib.h>

/* Arm's identity register reaches us through /proc/cpuinfo, for every core at once. */
bool identify_cpuid(uint32_t leaf G_GNUC_UNUSED, uint32_t subleaf G_GNUC_UNUSED,
                    CpuidRegisters *registers G_GNUC_UNUSED) {
    return false;
}

double identify_timer_hz(void) {
    uint64_t hz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hz));
    return hz;
}
