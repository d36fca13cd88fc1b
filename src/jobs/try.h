/* --try: tests a diagnosis by running the command again with a remedy that needs no recompiling. */
#pragma once

#include "jobs/paired_timing.h"

/* Runs each experiment that the Run's findings suggest, as a timing of the command against itself with the remedy. The
 * outcome goes into those findings' evidence, and a gain makes them shown. When there is nothing to try, or the command
 * fails, a warning says so and the findings stay as they were. */
void try_remedies(Run *run, char *const *words, const TimingRules *rules);
