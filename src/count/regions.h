/* The regions that a program marks with libcpuwhy. lib/shared_table.h says how their totals get here. */
#pragma once

#include "model/run.h"

typedef struct Regions Regions;

typedef struct {
    const char *name;
    uint32_t type; /* as in perf_event_attr */
    uint64_t config;
} RegionEvent;

/* Listens to every program that this process starts from now on. Call it before opening many descriptors. NULL when
 * this process's limits leave no room. */
Regions *regions_open(void);

/* The same with other events than the usual ones: up to four, which must outlive it. */
Regions *regions_open_counting(const RegionEvent *events, size_t count);

/* Puts the regions, if there were any, in the Run's `counting`, as means over the runs that it tells of. Then frees
 * them. They may be NULL. */
void regions_finish(Regions *regions, Run *run);
