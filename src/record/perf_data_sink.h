/* A recording as it is written. It keeps the Program in step with the file, so that stacks can be unwound, and writes
 * from /proc whatever the kernel has not told. */
#pragma once

#include "formats/perf_data/writer.h"
#include "profile/aggregator.h"

typedef struct {
    PerfWriter *writer;
    Aggregator aggregator; /* for its program, and the roles of functions */
    bool data_mappings;    /* whether those without code are written too */
    GHashTable *sampled;   /* the Modules that samples and their stacks have been in */
    uint64_t time_ns;      /* of the latest record: what cpuwhy adds is stamped with it, and so stays in order */
} PerfDataSink;

/* It takes the writer. */
void sink_init(PerfDataSink *sink, PerfWriter *writer, bool data_mappings);
void sink_deinit(PerfDataSink *sink);

/* Applies and writes any of the kernel's records but a sample. */
void sink_follow(PerfDataSink *sink, const PerfRecord *record);

void sink_add_sample(PerfDataSink *sink, guint event, const PerfRecord *record);

void sink_add_kernel(PerfDataSink *sink);
void sink_add_name(PerfDataSink *sink, const Thread *thread, const char *name, bool by_exec);

/* Writes the mappings that /proc shows and that it did not show before, unless it was asked less than this long ago. */
void sink_add_mappings(PerfDataSink *sink, Thread *thread, double max_age_s);

/* A thread that was running before the recording began, with its name and mappings. NULL if it has ended. */
Thread *sink_adopt(PerfDataSink *sink, pid_t tid);

/* The same mappings, if nothing is known at an address that the thread has run. */
void sink_cover(PerfDataSink *sink, Thread *thread, uint64_t pc);
