/* What each level of memory holds, and how long it takes. */
#pragma once

#include "diagnose/run/context.h"

typedef enum { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM } Level;

extern const char *const level_names[];

Level level_holding(const Diagnosis *diagnosis, double bytes);

/* In cycles, beyond that of L1. */
double latency_of(const Diagnosis *diagnosis, Level level);

/* Adds so many misses of L1, in data of this size, to the levels that they find their lines in. */
void spread_over_levels(const Diagnosis *diagnosis, double bytes, bool sweep, double misses, double at_level[]);

/* Adds the level's latency to the evidence, if it was measured on this machine. */
void cite_calibrated_latency(const Diagnosis *diagnosis, Level level, Finding *finding);
