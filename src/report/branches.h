/* The last few taken branches before each sample, as Intel's LBR, AMD's BRS and Arm's BRBE record them. */
#pragma once

#include "report/reader.h"

/* Fills the Run's branch_profile. */
extern const RecordingVisitor branch_stack_visitor;

/* How many entries of the sample's stack are a history of branches; none when it holds a call stack. */
size_t branch_history_length(const RecordedSample *sample);

/* False for an empty entry, and for a branch on a path that was abandoned. */
bool branch_was_taken(const struct perf_branch_entry *entry);
