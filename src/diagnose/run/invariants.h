/* What must hold of any report. A finding that breaks one of these comes from a fault, and is worse than none. */
#pragma once

#include "diagnose/run/context.h"

/* Whether a finding, which was explained from this attribution, could be true. */
bool keeps_invariants(const Diagnosis *diagnosis, const Attribution *largest, const Finding *finding);

/* The function that the loop calls most, or NULL unless a sample saw it: a replay can go where the program never does.
 */
const char *sampled_callee(const Run *run, const Loop *loop);

/* Drops the findings that the larger ones leave no time for. They must be in order of share. */
void drop_excess_shares(Run *run);

/* With a warning, if it would have been shown. */
void drop_finding(Run *run, Finding *finding);
