#pragma once

#include "model/run.h"

/* Replaces the findings with those that the Run's times, counts and metrics support. Where they cannot settle a cause,
 * each candidate is a possible finding with no share. */
void diagnose_from_counts(Run *run);
