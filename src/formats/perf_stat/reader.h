/* Reads counts as people save and paste them: the output of perf stat, of any version and in any layout, and that of
 * simpleperf, toplev, LIKWID and cpuwhy; and tables made from them. */
#pragma once

#include "model/run.h"

#define PERF_STAT_MAX_BYTES (512 * MIB)

typedef struct PerfStatReader PerfStatReader;

PerfStatReader *perf_stat_reader_create(void);
void perf_stat_reader_destroy(PerfStatReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfStatReader, perf_stat_reader_destroy)

/* Takes the next piece of the text, cut anywhere. */
bool perf_stat_feed(PerfStatReader *reader, const char *bytes, size_t length, GError **error);

/* The Runs that the text holds, at least one; or NULL. Each has the times, the counts (summed over intervals and CPUs)
 * and the metrics as they were printed, which can be wrong. */
GPtrArray *perf_stat_finish(PerfStatReader *reader, GError **error);
