/* Judging a machine from its description alone, so a stored Run will do. For a setting's title, cause and reason, see
 * model/setting_rules.h. */
#pragma once

#include "model/run.h"
#include "model/setting_rules.h"

#define BUSY_SIBLING_SHARE 0.25 /* of a run, from which other work on its cores is worth a word */

/* If idle CPUs poll while SMT is on, adds an smt-contention finding with no share, and returns it; otherwise NULL. Its
 * evidence names the setting at fault, and its advice is the fix. */
Finding *find_polling_siblings(const Machine *machine, GPtrArray *findings);

/* The command that gives a setting a value, or meets a want such as "at most 10"; NULL when none is known. The caller
 * frees it. */
char *setting_fix(const Machine *machine, const Setting *setting, const char *want);

/* Gives each setting its verdict for a goal, and adds a finding for each that is wrong. */
void judge_settings(Machine *machine, Goal goal, GPtrArray *findings);

/* Adds a finding for each thing that disturbed the machine's pinned trial. */
void judge_trial(const Machine *machine, Goal goal, GPtrArray *findings);

/* Whether so few NOPs a cycle mean that something else is using the core's other thread. */
bool core_is_shared(const Machine *machine, double nops_per_cycle);
