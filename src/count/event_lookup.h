/* From one event's name, without modifiers, to its encoding. */
#pragma once

#include "count/event.h"

/* Each appends one event for each core type or kind of device that has it. */

/* A bare name: generic, from sysfs, or from a catalog. Says whether it was found. */
bool events_look_up(Pmus *pmus, const char *name, GPtrArray *events);

/* A name that libpfm4 knows. */
bool events_look_up_in_pfm(Pmus *pmus, const char *name, GPtrArray *events);

/* PMU/TERMS/ */
bool events_from_terms(Pmus *pmus, const char *pmu, const char *terms, GPtrArray *events, GError **error);
