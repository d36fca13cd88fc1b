#pragma once

#include <stdint.h>

enum { USER_ACCESS_CONFIG1 = 0 }; /* mapping the event is enough */

/* The fence keeps the read from passing the work before it. */
static inline uint64_t read_counter(uint32_t number) {
    uint32_t low, high;
    __asm__ volatile("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
    return (uint64_t)high << 32 | low;
}

static inline uint64_t read_timer(void) {
    return __builtin_ia32_rdtsc();
}
