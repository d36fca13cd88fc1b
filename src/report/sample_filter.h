/* Which of a recording's samples to keep. */
#pragma once

#include "report/reader.h"

/* Each is a list with commas, or NULL for all. A library may go by its path or by its file's name. */
struct SampleFilter {
    const char *commands, *libraries, *functions, *processes, *threads, *cpus;
};

bool sample_filter_check(const SampleFilter *filter, GError **error);
bool sample_filter_is_set(const SampleFilter *filter);
bool sample_filter_keeps(const SampleFilter *filter, const RecordedSample *sample);
