/* Reads the output of perf stat, of any version and in any layout, as people save and paste it. */
#pragma once

#include "model/run.h"

#define PERF_STAT_MAX_BYTES (512 * MIB)
#define PERF_STAT_MAX_RUNS 1000

typedef struct PerfStatReader PerfStatReader;

PerfStatReader *perf_stat_reader_create(void);
void perf_stat_reader_destroy(PerfStatReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfStatReader, perf_stat_reader_destroy)

/* Takes the next piece of the text, cut anywhere. */
bool perf_stat_feed(PerfStatReader *reader, const char *bytes, size_t length, GError **error);

/* The Runs that the text holds, at least one; or NULL. Each has the times, the counts (summed over intervals and CPUs)
 * and the top-down shares that perf printed. Its other printed metrics are left out, since they can be wrong. */
GPtrArray *perf_stat_finish(PerfStatReader *reader, GError **error);
