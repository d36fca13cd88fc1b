/* A report's tables with perf's columns, for scripts that read them by position. */
#pragma once

#include "model/overview.h"
#include "render/terminal.h"

typedef struct {
    const char *separator; /* NULL to align the columns */
    bool quiet;            /* no comments */
    bool with_samples;
    bool nested; /* each key's rows go under those of the key before */
} PerfTableStyle;

void render_perf_tables(const Terminal *terminal, const Overview *report, const PerfTableStyle *style);
