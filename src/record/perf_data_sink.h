/* A recording as it is written. It keeps the Program in step with the file, so that stacks can be unwound, and writes
 * from /proc whatever the kernel has not told. */
#pragma once

#include "formats/perf_data/writer.h"
#include "profile/aggregator.h"

typedef struct {
    PerfWriter *writer;
    Ledger ledger;       /* for its program, and the roles of functions */
    bool data_mappings;  /* whether those without code are written too */
    GHashTable *sampled; /* the Modules that samples and their stacks have been in */
    uint64_t time_ns;    /* of the latest record: what cpuwhy adds is stamped with it, and so stays in order */
} Transcript;

/* It takes the writer. */
void transcript_init(Transcript *transcript, PerfWriter *writer, bool data_mappings);
void transcript_deinit(Transcript *transcript);

/* Applies and writes any of the kernel's records but a sample. */
void transcript_follow(Transcript *transcript, const PerfRecord *record);

void transcript_add_sample(Transcript *transcript, guint event, const PerfRecord *record);

void transcript_add_kernel(Transcript *transcript);
void transcript_add_name(Transcript *transcript, const Thread *thread, const char *name, bool by_exec);

/* Writes the mappings that /proc shows and that it did not show before, unless it was asked less than this long ago. */
void transcript_add_mappings(Transcript *transcript, Thread *thread, double max_age_s);

/* A thread that was running before the recording began, with its name and mappings. NULL if it has ended. */
Thread *transcript_adopt(Transcript *transcript, pid_t tid);

/* The same mappings, if nothing is known at an address that the thread has run. */
void transcript_cover(Transcript *transcript, Thread *thread, uint64_t pc);
