/* The cache lines that threads fight for: from the hardware's memory samples, or else from sampled registers. */
#pragma once

#include "report/reader.h"

/* Fills the Run's contention, and adds a finding for each kind of sharing. */
extern const RecordingVisitor contention_visitor;
