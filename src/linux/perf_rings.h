/* A set of events, open for some threads on every CPU that is online, and their records in order of time. */
#pragma once

#include "linux/perf.h"

typedef struct PerfRings PerfRings;

/* Gives an attribute the fields by which records are ordered and told apart. Times are on the monotonic clock. */
void perf_rings_shape(struct perf_event_attr *attr);

typedef struct {
    int event; /* counted from 0 */
    pid_t tid;
    int cpu;
    const int *earlier; /* the descriptors of the events before it, for this thread and CPU; -1 for those left out */
} PerfEventSlot;

/* Returns a descriptor, or -1 with errno. ESRCH and ENODEV only leave the slot empty: its thread has ended, or its CPU
 * is offline or not for this event. */
typedef int (*PerfOpener)(void *context, const PerfEventSlot *slot);

/* A thread of -1 is everything on the CPU. The rings are smaller than asked where locked memory is short. NULL, with
 * errno, on failure. */
PerfRings *perf_rings_open(const GArray *threads, int event_count, size_t ring_bytes, PerfOpener open, void *context);
void perf_rings_close(PerfRings *rings);

/* Makes an ioctl, such as PERF_EVENT_IOC_ENABLE, on one event wherever it is open. */
void perf_rings_control(const PerfRings *rings, int event, unsigned long request);

/* Where one event is open: an array of descriptors. */
const GArray *perf_rings_descriptors(const PerfRings *rings, int event);

/* An array of struct pollfd, one for each ring. A ring is readable once it is half full. */
GArray *perf_rings_alarms(const PerfRings *rings);

/* The CPUs that are online and have no ring, for want of locked memory. */
int perf_rings_missing(const PerfRings *rings);

/* The record lasts only for the call. */
typedef void (*PerfRingHandler)(void *context, int event, const struct perf_event_header *record);

/* Hands over the records up to now. */
void perf_rings_drain(PerfRings *rings, PerfRingHandler handle, void *context);

/* From the handler: as perf_ring_copy_rest, for its record's ring. */
size_t perf_rings_copy_rest(const PerfRings *rings, void *bytes, size_t capacity);

/* Closes an event, other than the first, which owns the rings. */
void perf_rings_drop(PerfRings *rings, int event);
