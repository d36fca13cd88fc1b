/* The loads and stores that the hardware sampled, added up by line of source. */
#pragma once

#include "report/reader.h"

/* Fills the Run's access_profile. */
extern const RecordingVisitor memory_sample_visitor;

/* For a message on a recording that lacks such samples: how to get them from Arm's trace if it has one, or else "". */
const char *memory_trace_hint(const Recording *recording);
