/* What a perf.data file says about itself. */
#pragma once

#include "formats/perf_data/record.h"

enum { PERF_DATA_MOST_EVENTS = 4096 };

typedef struct {
    struct perf_event_attr attr; /* cut, or filled up with zeroes, to the size that this build knows */
    char *name;                  /* NULL if the file has none; a Recording gives every event one */
    guint index;
} PerfEvent;

/* A piped file adds to this as it is read, though perf sends all of it first. */
typedef struct {
    GPtrArray *events;     /* PerfEvent */
    GHashTable *ids;       /* id -> PerfEvent */
    GHashTable *build_ids; /* path -> hex; an id of unstated size has 40 digits, and may end in padding */
    char *host, *release, *version, *arch, *cpu_name; /* NULL when not given */
    GPtrArray *command;                               /* the recorder's own words */
    GByteArray *tracing;                              /* for formats/perf_data/tracepoints.h; may be empty */
    bool has_kernel_image;                            /* the recorder found vmlinux */
    bool piped, from_stat, in_directory;
    double written_s;     /* the file's modification time; NAN for a pipe or a copy of one */
    uint64_t trace_bytes; /* of hardware trace, skipped so far */
    GPtrArray *warnings;  /* sentences, such as that it is cut short; complete once it has been read to its end */
} PerfFile;

void perf_file_init(PerfFile *file);
void perf_file_deinit(PerfFile *file);

bool perf_file_add_event(PerfFile *file, PerfBytes attr, PerfWords ids, GError **error);
bool perf_feature_is_read(uint64_t feature);
bool perf_file_add_feature(PerfFile *file, uint64_t feature, PerfBytes contents, GError **error);

/* Takes what one of the recorder's own records has to say about the file, if anything. */
bool perf_file_add_record(PerfFile *file, PerfBytes record, GError **error);

/* NULL for a sample from an event that the file does not describe. */
const PerfEvent *perf_file_event_of(const PerfFile *file, PerfBytes record);

bool perf_event_is_off_cpu(const PerfEvent *event);

/* Whether its periods are nanoseconds of CPU time. */
bool perf_event_is_clock(const PerfEvent *event);

/* The rest are for events that have names. */
bool perf_event_counts_cycles(const PerfEvent *event);

/* "cycles" also answers for cycles:u, and for cpu_core/cycles/. */
bool perf_event_is_named(const PerfEvent *event, const char *name);

/* Whether they are one event, or the same on two kinds of core of a hybrid CPU. */
bool perf_events_are_twins(const PerfEvent *one, const PerfEvent *other);

/* How fit it is to be a recording's main event, from 1 up: CPU time is best, and time off the CPU worst. */
int perf_event_rank(const PerfEvent *event);
