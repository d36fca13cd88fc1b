/* The stacks of a recording or of a saved Run, for another viewer. */
#pragma once

#include "jobs/report_time.h"
#include "report/recorded_stacks.h"
#include "report/sample_filter.h"

typedef struct {
    const char *input; /* "-" is a recording on standard input */
    StackChoices choices;
    ReportTime time;
    SampleFilter filter;
} ExportRequest;

/* NULL on failure. Adds sentences to `warnings`. */
StackTable *export_stacks(const ExportRequest *request, GPtrArray *warnings, GError **error);
