/* Works out what to change for a goal. It changes nothing: see machine/journal.h. */
#pragma once

#include "machine/cpus.h"
#include "model/setting_rules.h"

/* The one setting whose files succeed or fail each by itself. In any other, a change relies on those before it. */
#define TUNING_INTERRUPTS "interrupts"

/* The setting whose changes take CPUs offline. */
#define TUNING_SIBLINGS "smt"

/* A list of Change, in the order in which to make them; the one with no path pins the program. `cpus` is the list of
 * CPUs that the user chose, or NULL. The machine must be fully described. */
GPtrArray *tuning_plan(const Machine *machine, Goal goal, const char *cpus, GError **error);

/* Marks a planned change as one that will not be made. */
void change_skip(Change *change, const char *reason);
