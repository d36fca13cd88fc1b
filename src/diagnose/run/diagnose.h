/* From a Run's evidence to its findings. Pure: the same Run gives the same answer on any machine. */
#pragma once

#include "model/time_base.h"

/* Replaces the findings, warnings, phases, observations and estimated metrics of a Run that has a profile. */
void diagnose(Run *run);
