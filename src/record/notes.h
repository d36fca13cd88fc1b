/* What cpuwhy adds to a recording for its own diagnosis, out of sight of other readers. A note is a PERF_RECORD_READ of
 * a counter at zero, with more after the value: perf passes over it, yet it has a thread and a time like any record. */
#pragma once

#include "base/schema.h"
#include "formats/perf_data/record.h"
#include "process/cpu_times.h"

/* The numbers are those in files. */
typedef enum {
    NOTE_WAIT = 1,   /* as a sample of time off the CPU: see formats/perf_data/wait_note.h */
    NOTE_BRIEF = 2,  /* the period is the CPU time of a process that was too brief to sample */
    NOTE_TOTALS = 3, /* the raw data is RecordedTotals, as JSON; it comes last */
} NoteKind;

/* Makes a note of a sample's period, chain and raw data. The record's body is then in `body`. */
PerfRecord note_of_sample(NoteKind kind, const PerfRecord *sample, GByteArray *body);

/* The reverse. False for any other record. */
bool note_to_sample(const PerfRecord *note, NoteKind *kind, PerfRecord *sample);

/* What only the recorder knew of the whole run. */
typedef struct {
    CpuTimes times;
    double serial_s, parallel_s, observer_s; /* as in a Profile */
    int64_t cpus;                            /* this and the next two are as in a Coverage */
    bool sees_brief, left_alone;
    bool outlived; /* the program was still running at the end, or was interrupted */
    GPtrArray *runtime_problems;
    GPtrArray *processes; /* ProcessUse */
} RecordedTotals;

extern const Schema recorded_totals_schema;

/* The caller frees the text. */
char *recorded_totals_to_text(const RecordedTotals *totals);

/* NULL for anything else. */
RecordedTotals *recorded_totals_read(PerfBytes raw);
