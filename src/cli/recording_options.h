/* What the commands that read a recording have in common. */
#pragma once

#include "cli/command.h"
#include "jobs/report_time.h"
#include "report/sample_filter.h"

bool option_time(const char *value, void *member, GError **error); /* ReportTime */

/* Rows of an Option table, for settings with a SampleFilter at `filter` and a ReportTime at `time`. */
// clang-format off
#define SAMPLE_OPTIONS(filter, time) \
    {"time", 0, "RANGE", option_time, (time), \
     "only 2s,5s from the first sample, 10%-30% of the span, or START,END on the recording's clock"}, \
    {"comms", 'c', "NAMES", option_list, (filter) + offsetof(SampleFilter, commands), "only samples of these commands"}, \
    {"pid", 0, "PIDS", option_list, (filter) + offsetof(SampleFilter, processes), "of these processes"}, \
    {"tid", 0, "TIDS", option_list, (filter) + offsetof(SampleFilter, threads), "of these threads"}, \
    {"cpu", 'C', "CPUS", option_list, (filter) + offsetof(SampleFilter, cpus), "on these CPUs"}, \
    {"dsos", 'd', "NAMES", option_list, (filter) + offsetof(SampleFilter, libraries), "in these programs or libraries"}, \
    {"symbols", 'S', "NAMES", option_list, (filter) + offsetof(SampleFilter, functions), "in these functions"}, \
    {"force", 'f', NULL, option_ignored}
// clang-format on

/* perf.data, or else standard input if that is a pipe. */
const char *usual_recording(void);
