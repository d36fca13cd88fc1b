/* A recording as it is written: what a Collector gives, as the records of perf.data. */
#pragma once

#include "count/event.h"
#include "formats/perf_data/writer.h"
#include "model/capture.h"
#include "profile/collector.h"
#include "profile/processes.h"
#include "profile/sample_addresses.h"
#include "record/notes.h"

typedef struct {
    PerfWriter *writer;
    const Program *program;
    const GPtrArray *events; /* Event, in the order of the writer's and the Capture's */
    Capture *capture;
    bool with_waits;
    guint wait_event;        /* or 0, and then the waits go into notes */
    bool data_mappings;      /* whether those without code are written too */
    GHashTable *sampled;     /* the Modules that samples and their stacks have been in */
    uint64_t time_ns;        /* of the latest record: what cpuwhy adds is stamped with it, and so stays in order */
    ProcessTally *processes; /* kept up only with the waits */
    SampleAddresses *addresses;
    RoleCache *roles;
    GByteArray *scratch;
} PerfDataSink;

/* It takes the writer. The events are to be set once they have been chosen. */
void sink_init(PerfDataSink *sink, PerfWriter *writer, const Program *program, Capture *capture, bool data_mappings);
void sink_deinit(PerfDataSink *sink);

/* What the file is to say of an event. Its samples' stacks become call chains, and their registers what
 * record/derived.h holds. */
struct perf_event_attr sink_attr(const PerfDataSink *sink, const Event *event);

/* After the events that are sampled, and before the header. */
void sink_add_wait_event(PerfDataSink *sink);

void sink_add_kernel(PerfDataSink *sink);

/* After everything else. */
void sink_add_totals(PerfDataSink *sink, const RecordedTotals *totals);

CollectorClient sink_client(PerfDataSink *sink);
