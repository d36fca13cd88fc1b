/* The mixes of loads and stores that have names. */
#pragma once

#include "arch/kernels.h"

typedef struct {
    const char *name;
    Mix mix;
    int number; /* MLC's, for -W; or 0 */
} NamedMix;

enum { KERNEL_COUNT = 5, SURVEYED_KERNELS = 4, STANDARD_MIXES = 5 };

/* load, store, copy, triad and vector-triad. */
extern const NamedMix named_kernels[KERNEL_COUNT];

/* MLC's mixes, named by the ratio of reads to writes that memory sees. First come the rows of its bandwidth tests, and
 * the first of all only reads. Ended by one with no name. */
extern const NamedMix mlc_mixes[];
