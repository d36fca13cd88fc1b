#include "arch/kernels.h"

int kernel_widest_bytes(void) {
    return 16;
}

const char *kernel_extension(int vector_bytes) {
    return vector_bytes == 64 ? "AVX-512" : vector_bytes == 32 ? "AVX2" : "NEON";
}

void *kernel_chase(void *start, int64_t rounds) {
    __asm__ volatile(".p2align 6\n1: .rept %c2\n ldr %0, [%0]\n .endr\n subs %1, %1, #1\n b.ne 1b"
                     : "+r"(start), "+r"(rounds)
                     : "i"(CHASE_UNROLL)
                     : "cc", "memory");
    return start;
}

void kernel_flush_line(const void *line) {
    __asm__ volatile("dc civac, %0\n dsb ish" : : "r"(line) : "memory");
}
