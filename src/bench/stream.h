/* One thread's way through its arrays: which kernel it calls, on which lines, and where it has got to. */
#pragma once

#include "arch/kernels.h"
#include "base/base.h"

typedef struct {
    Mix mix;
    int vector_bytes;
    int streams;   /* 1, 2, 4 or 8: parts of each array that are gone through side by side */
    bool prefetch; /* in software */
    bool random;   /* within windows of lines; this and a stride need a single stream */
    int stride;    /* from one line that is used to the next, in bytes */
    int64_t delay; /* cycles after each burst */
    size_t array_bytes;
    int read_arrays, write_arrays; /* at least as many as the mix uses at once; more are used in turn */
} Traffic;

/* In order and at full speed, with this many bytes divided among all the arrays. */
Traffic traffic_within(Mix mix, int vector_bytes, size_t bytes);

/* The same with this many bytes to read from, and as many to write to. */
Traffic traffic_between(Mix mix, int vector_bytes, size_t bytes);

/* How much memory the arrays take, each starting a page. */
size_t traffic_extent(const Traffic *traffic);

/* Whether the arrays are long enough for a burst. */
bool traffic_fits(const Traffic *traffic);

/* "AVX2, 4 streams, prefetched, non-temporal". The caller frees it. */
char *traffic_describe(const Traffic *traffic);

typedef struct {
    Traffic traffic;
    char *memory;
    Kernel kernel;
    Sweep row;    /* with no arrays */
    int64_t rows; /* in a pass through the arrays */
    int64_t next_row, passes;
} Stream;

/* `place`, from 0 up to 1, is how far into the arrays it starts. */
void stream_init(Stream *stream, const Traffic *traffic, char *memory, double place);
void stream_deinit(Stream *stream);

double stream_place(const Stream *stream);

/* The next piece of work, of some tens of microseconds, for stream->kernel. It moves rows times lines in each array. */
Sweep stream_next(Stream *stream);
