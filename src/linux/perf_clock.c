#include "linux/perf_clock.h"

#include "linux/clock.h"
#include "linux/perf_ring.h"

#include <string.h>
#include <sys/prctl.h>

/* No system call reads the scheduler's clock, but a thread that is given its name again leaves a record with the time
 * at its end. */
static uint64_t time_of_renaming(PerfRing *ring) {
    char name[16];
    prctl(PR_GET_NAME, name);
    prctl(PR_SET_NAME, name);
    const struct perf_event_header *record = perf_ring_peek(ring);
    uint64_t time = 0;
    if (record) memcpy(&time, (const char *)record + record->size - sizeof time, sizeof time);
    return time;
}

uint64_t perf_clock_now(const struct perf_event_attr *attr) {
    if (attr->use_clockid) return attr->clockid >= 0 ? clock_seconds(attr->clockid) * 1e9 : 0;
    struct perf_event_attr own = {.type = PERF_TYPE_SOFTWARE,
                                  .size = sizeof own,
                                  .config = PERF_COUNT_SW_DUMMY,
                                  .sample_type = PERF_SAMPLE_TIME,
                                  .sample_id_all = true,
                                  .comm = true,
                                  .exclude_kernel = true,
                                  .exclude_hv = true};
    const int event = perf_kernel->open(&own, 0, -1, -1, 0);
    if (event < 0) return 0;
    PerfRing *ring = perf_ring_map(event, 64 * KIB);
    const uint64_t time = ring ? time_of_renaming(ring) : 0;
    g_clear_pointer(&ring, perf_ring_unmap);
    perf_kernel->close(event);
    return time;
}
