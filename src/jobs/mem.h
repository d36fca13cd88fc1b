/* `cpuwhy mem`: measures what the memory system can do. */
#pragma once

#include "bench/plan.h"

/* Checks everything that was asked for, and only then measures. `progress` may be NULL. A survey that nothing
 * restricted is kept as the machine's calibration. */
Run *mem_job(const MemRequest *request, Progress progress, GError **error);
