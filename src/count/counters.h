/* A plan's events, open on a target. */
#pragma once

#include "count/plan.h"
#include "count/target.h"

/* One slot of the plan, summed over the event targets of one part. */
typedef struct {
    double value, enabled_ns, running_ns;
    bool open;
    bool evicted; /* a pinned event that found no counter */
} Reading;

typedef struct Counters Counters;

/* Opens the groups of one pass. An event that the kernel refuses says so itself; only running out of descriptors or
 * memory is a failure. With `from_exec`, threads are counted from their next exec. */
Counters *counters_open(Plan *plan, const Target *target, int pass, bool from_exec, GError **error);
void counters_close(Counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counters, counters_close)

/* Starts those that do not wait for an exec. */
void counters_start(Counters *counters);
void counters_stop(Counters *counters);

/* The totals so far: an array of Reading, with the plan's slots for each part in turn. The caller frees it. */
GArray *counters_read(const Counters *counters);

/* How many system calls a read takes. */
guint counters_size(const Counters *counters);

/* Adds the term, or with a sign of -1 subtracts it. */
void reading_add(Reading *reading, const Reading *term, int sign);
void readings_add(GArray *readings, const GArray *terms, int sign);
