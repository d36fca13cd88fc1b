/* The stretch of a recording that is to be reported. */
#pragma once

#include "report/reader.h"

typedef struct {
    bool given;
    TimeRange range;
    bool by_share; /* then the next two are shares of the samples' span, and `range` has yet to be worked out */
    double start, end;
} ReportTime;

/* "2s,5s" from the first sample; "1234.5,1236" on the recording's clock; either with an end left out; "10%-30%"; or
 * "10%/2" for the second tenth. */
bool report_time_parse(const char *text, ReportTime *time, GError **error);

/* For shares it reads the recording through, so the path cannot be a pipe. */
bool report_time_range(const ReportTime *time, const char *path, TimeRange *range, GError **error);
