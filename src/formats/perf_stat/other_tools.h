/* The lines of simpleperf, toplev and cpuwhy's own stat that are not laid out as perf's. */
#pragma once

#include "formats/perf_stat/row.h"

/* toplev's "S0-C1  BE  Backend_Bound  % Slots  81.4  <==", and simpleperf's "Total test time: 2.1 seconds.". */
bool row_from_other_tools(const Words *words, Row *row);

/* Whether a line is the first of toplev's output: "# 4.8-full-perf on Intel(R) ...". */
bool line_starts_toplev(const char *line);

/* "./app ran for 102 ms: 98 ms in user space, 3.92 ms in the kernel." */
typedef struct {
    char *subject; /* the caller frees it; NULL for the second half of a headline that was wrapped */
    double elapsed_s, spread, user_s, kernel_s;
} Headline;

bool headline_read(const char *line, Headline *headline);
