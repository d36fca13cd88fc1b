#include "arch/probes.h"

#include "linux/clock.h"

#include <stdint.h>

enum { UNROLL = 100 };

/* A 32-bit multiply takes three cycles on every core since Core 2 and Zen. Additions would not do: at one a cycle they
 * wait for ports that a sibling thread holds. */
double probe_clock_hz(void) {
    enum { ROUNDS = 1000, LATENCY = 3 };
    uint32_t product = 3, rounds = ROUNDS;
    const double start = now_s();
    __asm__ volatile(".p2align 6\n1: .rept %c2\n imul %0, %0\n .endr\n dec %1\n jnz 1b"
                     : "+r"(product), "+r"(rounds)
                     : "i"(UNROLL)
                     : "cc", "memory");
    return ROUNDS * UNROLL * LATENCY / (now_s() - start);
}

/* Three-byte NOPs: more one-byte ones fit in a line than the micro-op cache will hold for it. */
double probe_nops_per_s(void) {
    enum { ROUNDS = 6000, NOPS = 2 * UNROLL };
    uint64_t rounds = ROUNDS;
    const double start = now_s();
    __asm__ volatile(".p2align 6\n1: .rept %c1\n nopl (%%rax)\n .endr\n dec %0\n jnz 1b"
                     : "+r"(rounds)
                     : "i"(NOPS)
                     : "cc", "memory");
    return ROUNDS * (NOPS + 1) / (now_s() - start);
}
