/* The figures that decide a finding and are not measured. benchmarks/accuracy/sensitivity.c moves each in turn. */
#pragma once

typedef struct {
#define THRESHOLD(name, value) double name;
#include "diagnose/run/thresholds.inc"
#undef THRESHOLD
} Thresholds;

extern const Thresholds thresholds;
