/* The inside of a Recording, for the files that make up the walk. */
#pragma once

#include "report/reader.h"
#include "symbols/recorded.h"

enum { RECENT_EXITS = 1024 };

struct Recording {
    char *label;
    PerfReader *reader;
    PerfFile *file;
    guint named_events;
    bool is_native;
    RecordedOrigin origin;
    double clock_offset_s; /* from the records' clock to the wall's, were they of this boot; NAN until needed */
    uint64_t clock_now_ns;

    Program program;
    Space *kernel;
    GArray *sources;           /* the address here of each of the runtimes' frames, by its number in the file; or 0 */
    GHashTable *exited;        /* the ids of threads that have ended, and are still kept */
    pid_t exits[RECENT_EXITS]; /* the same, as a ring */
    uint64_t exit_count;
    GHashTable *readings; /* of each counter that samples read: its last value */
    uint64_t spent_bytes;

    const RecordingVisit *visits;
    size_t visit_count;
    TimeRange range;
    const SampleFilter *filter; /* or NULL */
    GArray *filtered;           /* the period that it left out, by the event's index */
    bool left_out_notes;
    uint64_t now_ns; /* of the latest record */
    RecordingTotals totals;
    int64_t lost_records, lost_samples, deferred_chains, deep_stacks, foreign_stacks;

    size_t depth; /* of the stack of the sample in hand; 0 until it is needed */
    CodeAddress frames[RECORDING_MOST_FRAMES];
};

/* Keeps the threads and mappings up to date with a record that is not a sample. */
void recording_apply(Recording *recording, const PerfRecord *record);

/* `mode` is one of the PERF_RECORD_MISC_ modes. */
CodeAddress recording_code_in(Recording *recording, const Thread *thread, int mode, uint64_t address);

/* The first of the user's frames if it is a runtime's, which then stands for the instruction; or else that itself. */
CodeAddress recording_own_code(Recording *recording, const Thread *thread, const PerfRecord *record);

/* Gives a name to each event that has none. */
void recording_name_events(Recording *recording);
