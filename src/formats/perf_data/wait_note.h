/* What a sample of time off the CPU says beyond its period and its stack: a JSON object in its raw data. Each stands
 * alone, so a file that is cut short, or a range of time within one, still adds up. */
#pragma once

#include "formats/perf_data/record.h"
#include "model/off_cpu.h"

typedef struct {
    WaitKind kind;
    char *call, *target, *state; /* as in a WaitPlace */
    int64_t count;               /* of waits that ended; UNKNOWN without the scheduler's records */
    int64_t estimated_ns;        /* of the period */
    int64_t running_ns;          /* on a CPU, since the thread's last note */
    StuckSocket *stuck;          /* or NULL; such a note stands for no time */
    int64_t idle_ns;             /* for which no thread of the program ran, and this wait was the reason */
    bool for_work;               /* for a request or a connection to come in */
    int64_t least_count;         /* without the scheduler's records, the waits that are known of */
    int64_t delayed_acks;        /* the waits that lasted as long as TCP delays an acknowledgement */
} WaitNote;

extern const Schema wait_note_schema;

/* The caller frees the text. */
char *wait_note_to_text(const WaitNote *note);

/* NULL for anything else. */
WaitNote *wait_note_read(PerfBytes raw);
