/* One event has many spellings: cycles, cpu-cycles:u, cpu_core/cycles/, CPU_CLK_UNHALTED.THREAD. */
#pragma once

#include "base/base.h"

#define EVENT_MODIFIERS "ukhpPDGHISWe"

/* The strings are interned, so they compare by address. */
typedef struct {
    const char *key;       /* the same for every spelling */
    const char *core_type; /* the core PMU that it names, such as cpu_atom; or "" */
    const char *privilege; /* some of "ukh"; or "" for all levels */
    bool in_core;          /* counted by a core's PMU, not by the kernel or a device that cores share */
} Spelling;

Spelling spelling_of(const char *name);

/* Whether data/metrics/synonyms.ini has it. */
bool spelling_is_known(const char *name);

/* Whether the text is one or more of EVENT_MODIFIERS. */
bool spelling_is_modifiers(const char *text);

/* The length of a count's name without the #2 or #3 that tells repeats apart. */
int spelling_length(const char *name);
