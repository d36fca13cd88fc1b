/* Where the data of the hot instructions lives: in which variable or mapping, in what size of page, on which node. */
#pragma once

#include "process/process_table.h"
#include "sim/trace.h"

typedef struct {
    bool several_nodes;
    char *smaps; /* of one process image, as it was at one time */
    uint64_t image;
    double stale_at_s;
} DataPlacement;

void find_placement(const Trace *trace, const Thread *thread, DataPlacement *placement);
void placement_deinit(DataPlacement *placement);
