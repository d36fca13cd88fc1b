/* Counts in the columns of `perf stat -x` and `perf stat -j`, for the scripts that read those. */
#pragma once

#include "model/run.h"

#include <stdio.h>

/* With no separator the rows are JSON. `at_s` is the end of an interval, or NAN. */
void render_perf_rows(FILE *stream, const char *separator, const Run *run, double at_s);
