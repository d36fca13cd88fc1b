/* The clock that stamps the records of perf events. Unless an event chooses another, it is the scheduler's own. */
#pragma once

#include "linux/perf.h"

/* Its nanoseconds now, for events with this attribute; 0 if it cannot be read. */
uint64_t perf_clock_now(const struct perf_event_attr *attr);
