/* A recording as it is written: what a Collector gives, as the records of perf.data. */
#pragma once

#include "formats/perf_data/writer.h"
#include "model/capture.h"
#include "profile/collector.h"

typedef struct {
    PerfWriter *writer;
    const Program *program;
    const GPtrArray *events; /* Event, in the order of the writer's and the Capture's */
    Capture *capture;
    guint wait_event;
    bool data_mappings;  /* whether those without code are written too */
    GHashTable *sampled; /* the Modules that samples and their stacks have been in */
    uint64_t time_ns;    /* of the latest record: what cpuwhy adds is stamped with it, and so stays in order */
} PerfDataSink;

/* It takes the writer. The events are to be set once they have been chosen. */
void sink_init(PerfDataSink *sink, PerfWriter *writer, const Program *program, Capture *capture, bool data_mappings);
void sink_deinit(PerfDataSink *sink);

/* After the events that are sampled, and before the header. */
void sink_add_wait_event(PerfDataSink *sink);

void sink_add_kernel(PerfDataSink *sink);

/* It takes waits only if it has their event. */
CollectorClient sink_client(PerfDataSink *sink);
