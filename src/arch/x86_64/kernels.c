#include "arch/kernels.h"

/* The compiler's test also asks whether the kernel saves the registers. */
int kernel_widest_bytes(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 16;
    return __builtin_cpu_supports("avx512f") ? 64 : 32;
}

const char *kernel_extension(int vector_bytes) {
    return vector_bytes == 64 ? "AVX-512" : vector_bytes == 32 ? "AVX2" : "SSE2";
}

/* A base register alone: an index adds a cycle on some cores. */
void *kernel_chase(void *start, int64_t rounds) {
    __asm__ volatile(".p2align 6\n1: .rept %c2\n mov (%0), %0\n .endr\n dec %1\n jnz 1b"
                     : "+a"(start), "+r"(rounds)
                     : "i"(CHASE_UNROLL)
                     : "cc", "memory");
    return start;
}

void kernel_flush_line(const void *line) {
    __asm__ volatile("clflush (%0)\n mfence" : : "r"(line) : "memory");
}
