/* Short loops of known cost, which read the state of the core with no counters. An interrupt can only make a reading
 * lower, so take the best of several. */
#pragma once

#include <math.h>

/* The core's clock, from a chain of dependent instructions. Takes about 100 us. */
double probe_clock_hz(void);

/* The better of two readings. */
static inline double probe_steady_clock_hz(void) {
    const double first = probe_clock_hz();
    return fmax(first, probe_clock_hz());
}

/* How fast the core issues instructions that need no execution unit. Takes about 100 us. A busy sibling thread takes
 * every other issue cycle, which halves this and leaves the chain above as it was. */
double probe_nops_per_s(void);
