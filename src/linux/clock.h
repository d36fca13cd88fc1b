#pragma once

#include <stdint.h>
#include <time.h>

static inline double clock_seconds(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static inline double now_s(void) {
    return clock_seconds(CLOCK_MONOTONIC);
}

static inline uint64_t now_ns(void) {
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static inline struct timespec timespec_of(double seconds) {
    return seconds > 0 ? (struct timespec){(time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)}
                       : (struct timespec){0};
}
