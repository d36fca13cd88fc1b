#include "arch/probes.h"

#include "linux/clock.h"

#include <stdint.h>

enum { UNROLL = 100 };

/* Additions of a register take one cycle on every core. */
double probe_clock_hz(void) {
    enum { ROUNDS = 3000 };
    uint64_t sum = 1, rounds = ROUNDS;
    const double start = now_s();
    __asm__ volatile(".p2align 6\n1: .rept %c2\n add %0, %0, %0\n .endr\n subs %1, %1, #1\n b.ne 1b"
                     : "+r"(sum), "+r"(rounds)
                     : "i"(UNROLL)
                     : "cc", "memory");
    return ROUNDS * UNROLL / (now_s() - start);
}

double probe_nops_per_s(void) {
    enum { ROUNDS = 6000, NOPS = 2 * UNROLL };
    uint64_t rounds = ROUNDS;
    const double start = now_s();
    __asm__ volatile(".p2align 6\n1: .rept %c1\n nop\n .endr\n subs %0, %0, #1\n b.ne 1b"
                     : "+r"(rounds)
                     : "i"(NOPS)
                     : "cc", "memory");
    return ROUNDS * (NOPS + 2) / (now_s() - start);
}
