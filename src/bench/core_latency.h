/* The time for one core to read a line that is in another core's cache. */
#pragma once

#include "bench/buffer.h"
#include "bench/trials.h"

/* Of a buffer for core_latency_time: a line on each of 1,024 pages, where no prefetcher finds the next, and each in
 * another set. Together they fit any L2. */
enum { HANDOVER_STRIDE = SMALL_PAGE_BYTES + 64, HANDOVER_BYTES = 1024 * HANDOVER_STRIDE };

typedef struct {
    int writer_cpu, reader_cpu;
    bool clean;            /* the writer only reads the lines */
    double seconds, lines; /* it ends with the first of these */
} CoreLatency;

/* In turns, the writer takes the lines into its cache and the reader follows a chain through them. */
bool core_latency_time(const CoreLatency *handover, const Buffer *buffer, Measured *ns, GError **error);
