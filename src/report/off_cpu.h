#pragma once

#include "report/reader.h"

/* Fills run->off_cpu from a recording made with --off-cpu. */
extern const RecordingVisitor off_cpu_visitor;
