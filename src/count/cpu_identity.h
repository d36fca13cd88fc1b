/* Which CPU this is, and how many. */
#pragma once

#include "metrics/expand.h"

/* As perf and the vendors' map files write it (see catalog_create), or NULL. The caller frees it. */
char *cpu_identity(int cpu);

bool cpu_is_virtual(void);

/* The constants of formulas that describe the machine; the rest are NAN. */
Constants machine_constants(void);
