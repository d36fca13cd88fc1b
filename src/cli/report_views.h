/* The views that `report` has beside its general ones. A row gives the flag, a RecordingVisitor, a Renderer and the
 * flag's help. The renderer prints nothing for a Run that lacks its section, so `explain` calls it too. */
#pragma once

#include "jobs/c2c.h"
#include "render/hardware_views.h"
#include "render/off_cpu.h"
#include "report/branches.h"
#include "report/memory.h"
#include "report/off_cpu.h"
#include "report/reader.h"

// clang-format off
#define REPORT_VIEWS(ROW) \
    ROW("off-cpu", off_cpu_visitor, render_off_cpu, "where threads waited, and for what, from record --off-cpu") \
    ROW("branches", branch_stack_visitor, render_branch_profile, "hot and mispredicted branches, from record -b") \
    ROW("mem", memory_sample_visitor, render_access_profile, "latency and cache level for each line, from record -d") \
    ROW("c2c", contention_visitor, render_contention, "the cache lines that threads fight for")
// clang-format on
