/* The loops that the memory benchmarks time. They are written in assembly, so that no compiler or build option can
 * change what is measured. */
#pragma once

#include "arch/sweep_layout.h"

#include <stdbool.h>
#include <stdint.h>

/* For each step a kernel loads a line from each of some arrays, and stores one to each of some others. What it stores
 * is 3, a, a + 3 b, or a + b c, in doubles, as it has none, one, two or more arrays to load from. */
typedef struct {
    uint8_t loads, stores;
    bool non_temporal; /* stores go around the caches, and do not read the line first */
} Mix;

typedef struct {
    uint8_t vector_bytes; /* 16 for SSE2 and NEON, 32 for AVX2, 64 for AVX-512 */
    Mix mix;
    bool listed;   /* takes its lines from a list of offsets; otherwise they follow one another */
    bool prefetch; /* each line, PREFETCH_BYTES ahead */
} KernelShape;

/* One call of a kernel. Arrays, offsets and steps are multiples of a line. */
typedef struct {
    const char *from[MOST_LOADS];
    char *to[MOST_STORES];
    int64_t rows;           /* 1 or more */
    int64_t row_step;       /* bytes by which every array moves on after a row; with 0, the row is repeated */
    int64_t lines;          /* in a row; a multiple of BURST_LINES */
    const int64_t *offsets; /* of those lines; this and the delay are for a listed kernel */
    int64_t delay;          /* cycles to idle after each burst */
} Sweep;

typedef void (*Kernel)(const Sweep *sweep);

typedef struct {
    KernelShape shape;
    Kernel run;
} KernelEntry;

/* All of this architecture's, whether or not this CPU can run them. Ended by one with no function. */
extern const KernelEntry kernel_entries[];

/* NULL when there is none of that shape. */
Kernel kernel_find(KernelShape shape);

/* The widest vectors that this CPU and its kernel allow. Every narrower width down to 16 bytes works too. */
int kernel_widest_bytes(void);

/* SSE2, NEON, AVX2 or AVX-512. */
const char *kernel_extension(int vector_bytes);

enum { CHASE_UNROLL = 16 };

/* Follows a chain of pointers for `rounds` times CHASE_UNROLL loads, and returns where it got to. */
void *kernel_chase(void *start, int64_t rounds);

/* Evicts a line from every cache of every core, and waits until that is done. */
void kernel_flush_line(const void *line);
