/* Profiles in other viewers' formats. */
#pragma once

#include "report/stack_table.h"

/* Each appends a whole file. */
void export_pprof(GString *out, const StackTable *table);
void export_firefox(GString *out, const StackTable *table);
void export_speedscope(GString *out, const StackTable *table);

/* For those files. A string in JSON, or null. */
void export_json_text(GString *out, const char *text);

/* For each thread, a GPtrArray of its TableSample in order of time; those with none are left out. */
GPtrArray *export_samples_by_thread(const StackTable *table);

/* Numbers things as they are first seen, from 0, and keeps them in that order. */
typedef struct {
    GHashTable *numbers;
    GArray *items; /* intptr_t */
} Numbering;

Numbering numbering_create(void);
void numbering_clear(Numbering *numbering);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)

int numbering_of(Numbering *numbering, intptr_t item);
