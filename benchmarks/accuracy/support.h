/* What the C and C++ programs share. Each runs as `NAME slow` or `NAME fixed`, and prints the same result either way.
 */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Stands for a function in another translation unit. */
#define NOINLINE __attribute__((noinline))

static inline bool wants_fix(int argc, char **argv) {
    return argc > 1 && strcmp(argv[1], "fixed") == 0;
}

/* Hides a constant from the compiler, as if it had come from a configuration file. */
static inline size_t configured(size_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* Makes the compiler assume that the data was read and changed, so that it repeats each round in full. */
static inline void touch(const void *data) {
    __asm__ volatile("" : : "r"(data) : "memory");
}

static inline uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    return x ^ x >> 32;
}

/* The same sequence in every run. For one thread only. */
static inline uint64_t random_below(uint64_t limit) {
    static uint64_t drawn;
    return (scramble(++drawn) >> 32) * limit >> 32;
}

/* Zeroed memory that lasts until exit. `advice` is MADV_HUGEPAGE or MADV_NOHUGEPAGE. */
static inline void *allocate_pages(size_t bytes, int advice) {
    const size_t huge_page = 2 << 20;
    bytes = (bytes + huge_page - 1) / huge_page * huge_page;
    void *memory = aligned_alloc(huge_page, bytes);
    if (!memory) abort();
    madvise(memory, bytes, advice);
    return memset(memory, 0, bytes);
}

static inline void print_result(uint64_t result) {
    printf("%" PRIu64 "\n", result);
}
