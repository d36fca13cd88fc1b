#pragma once

#include <stdint.h>

enum { USER_ACCESS_CONFIG1 = 2, CYCLE_COUNTER = 31 };

/* A register's name is part of the instruction, and the kernel need not preserve the selector register. */
#define COUNTER(n) \
    case n: __asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)::"memory"); break;
// clang-format off
#define TEN_COUNTERS(tens) COUNTER(tens##0) COUNTER(tens##1) COUNTER(tens##2) COUNTER(tens##3) COUNTER(tens##4) \
                           COUNTER(tens##5) COUNTER(tens##6) COUNTER(tens##7) COUNTER(tens##8) COUNTER(tens##9)
// clang-format on

/* The barrier keeps the read from passing the work before it. */
static inline uint64_t read_counter(uint32_t number) {
    uint64_t value = 0;
    __asm__ volatile("isb" ::: "memory");
    switch (number) {
        TEN_COUNTERS()
        TEN_COUNTERS(1)
        TEN_COUNTERS(2)
        COUNTER(30)
    case CYCLE_COUNTER: __asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value)::"memory");
    }
    return value;
}

static inline uint64_t read_timer(void) {
    uint64_t value;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
}
