/* Who was seen to use which bytes of which cache lines. The table is bounded: lines that are seldom seen make way. */
#pragma once

#include "model/contention.h"
#include "profile/sample_addresses.h"
#include "replay/sharing.h"
#include "report/reader.h"

/* How often one thread's sample and another's latest were both on a line, against how often chance would have it. */
typedef struct {
    double met, expected;
} Encounters;

typedef struct {
    uint64_t space, number; /* the same in every process that shares the line */
    uint64_t address;
    int64_t samples, contended, timed;
    double cycles; /* of the contended samples that were timed */
    GArray *touches;

    /* From registers alone; see report/c2c/detector.h. */
    GArray *users; /* or NULL */
    Encounters encounters;
    CodeAddress code;          /* that last waited for it */
    int64_t writing, clashing; /* encounters with a write, and those of them on the same bytes */
} CacheLine;

typedef struct {
    Recording *recording;
    GHashTable *lines; /* CacheLine */
    size_t entries;
} CacheLines;

void cache_lines_init(CacheLines *table, Recording *recording);
void cache_lines_deinit(CacheLines *table);

/* Valid until the next call. */
CacheLine *cache_line_at(CacheLines *table, const Process *process, uint64_t address);

/* `contended` says that the sample waited for the line because of another thread. */
void cache_line_add(CacheLines *table, CacheLine *line, const RecordedSample *sample, const SeenAccess *access,
                    bool contended);

/* Lists the worst of the lines that have contended samples. Their shares are of `whole`: cycles if the lines were
 * timed, or else samples. */
void cache_lines_summarise(const CacheLines *table, bool timed, double whole, Contention *contention);
