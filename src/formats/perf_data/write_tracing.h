/* The formats of tracepoints, without which perf refuses a recording of one. */
#pragma once

#include "base/base.h"

/* `directory` is tracefs's events/ below the sysroot, and each name is a path in it, such as sched/sched_switch. The
 * caller frees the result. */
GByteArray *perf_tracing_data(const char *directory, const GPtrArray *names);
