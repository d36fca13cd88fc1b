/* The ring buffer in which the kernel leaves an event's records. */
#pragma once

#include "linux/perf.h"

typedef struct PerfRing PerfRing;

/* Maps the largest ring up to `bytes` that the limit on locked memory allows. NULL if none fits. */
PerfRing *perf_ring_map(int event, size_t bytes);
void perf_ring_unmap(PerfRing *ring);

/* The oldest record, in one piece, or NULL. It stays valid, and the oldest, until it is consumed. */
const struct perf_event_header *perf_ring_peek(PerfRing *ring);
void perf_ring_consume(PerfRing *ring);

/* Copies all that the ring holds after the oldest record, if that fits. Returns how many bytes it copied. */
size_t perf_ring_copy_rest(const PerfRing *ring, void *bytes, size_t capacity);
