/* What the examples share. Each runs as `NAME [slow|fixed]` and prints the same result either way. */
#pragma once

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Compiles a function as if it had a file of its own, so that the optimiser cannot undo the example. */
#if __has_attribute(noipa)
#define SEPARATE __attribute__((noipa))
#else
#define SEPARATE __attribute__((noinline))
#endif

#define MIB ((size_t)1 << 20)

static inline bool wants_fix(int argc, char **argv) {
    if (argc == 1 || (argc == 2 && strcmp(argv[1], "slow") == 0)) return false;
    if (argc == 2 && strcmp(argv[1], "fixed") == 0) return true;
    errx(2, "usage: %s [slow|fixed]", argv[0]);
}

/* Some have a third form, which looks like the slow one to a profiler but has nothing wrong with it. */
typedef enum { SLOW, FIXED, HEALTHY } Form;

static inline Form form_of(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "healthy") == 0) return HEALTHY;
    return wants_fix(argc, argv) ? FIXED : SLOW;
}

static inline int print_result(uint64_t result) {
    return printf("%" PRIu64 "\n", result) < 0;
}

/* A bijection whose output looks random: a hash, and a random number generator when fed 1, 2, 3... */
static inline uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 32) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 29) * 0x9e3779b97f4a7c15;
    return x ^ x >> 32;
}

/* Zeroed memory that is not yet touched, aligned to 2 MiB. `advice` is MADV_HUGEPAGE or MADV_NOHUGEPAGE. */
static inline void *map_pages(size_t bytes, int advice) {
    const size_t huge = 2 * MIB;
    char *start = mmap(NULL, bytes + 2 * huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) err(1, "mmap");
    madvise(start, bytes + 2 * huge, advice);
    return start + -(uintptr_t)start % huge;
}

/* In huge pages where the kernel offers them, which keeps TLB misses out of examples about something else. */
static inline void *allocate(size_t bytes) {
    return map_pages(bytes, MADV_HUGEPAGE);
}

/* Runs two functions at once, each on a new thread, and waits for both. */
static inline void run_together(void *(*first)(void *), void *(*second)(void *), void *argument) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        errno = pthread_create(&threads[i], NULL, i == 0 ? first : second, argument);
        if (errno) err(1, "pthread_create");
    }
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
