/* Writes perf.data, as a file or in its piped form. Records gather in memory until they are flushed. */
#pragma once

#include "formats/perf_data/record.h"

typedef struct {
    uint32_t number;
    uint64_t total_kib, free_kib;
    char *cpus; /* a list such as 0-3,8 */
} PerfNode;

/* What the header says of the recording. Any text may be NULL. */
typedef struct {
    const char *host, *release, *version, *arch, *cpu_name;
    uint32_t cpus, online_cpus;
    const GPtrArray *command;  /* the recorder's own words */
    const GByteArray *tracing; /* the formats of tracepoints, or NULL */
    const GPtrArray *nodes;    /* PerfNode, or NULL; perf c2c refuses a file without them */
} PerfOrigin;

typedef struct PerfWriter PerfWriter;

/* The descriptor stays the caller's. Unless `piped`, it is an empty regular file. */
PerfWriter *perf_writer_create(int descriptor, bool piped);
void perf_writer_destroy(PerfWriter *writer);

/* Returns the event's index. Its records carry PERF_SAMPLE_IDENTIFIER, the thread, the time and the CPU. */
guint perf_writer_add_event(PerfWriter *writer, const struct perf_event_attr *attr, const char *name);

/* After the last event, and before the first record. */
void perf_writer_begin(PerfWriter *writer, const PerfOrigin *origin);

/* A sample keeps the fields that its event asks for. Any other record may be given to event 0. */
void perf_writer_add(PerfWriter *writer, guint event, const PerfRecord *record);

/* For the header's table, which keeps the first id of each path. */
void perf_writer_add_build_id(PerfWriter *writer, const char *path, PerfBytes id, bool in_kernel);

/* No later record may be older than those of the flush before this one. Both fail with errno set, and go on failing. A
 * file is then left with whole records, and a header that says that it was never finished. */
bool perf_writer_flush(PerfWriter *writer);
bool perf_writer_finish(PerfWriter *writer);

/* Written so far, and waiting to be. */
uint64_t perf_writer_bytes(const PerfWriter *writer);
size_t perf_writer_backlog(const PerfWriter *writer);
