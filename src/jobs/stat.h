/* cpuwhy stat: count events for a command, for running processes, or on CPUs. */
#pragma once

#include "jobs/stat_request.h"

/* NULL on failure. `status` is as from wait(2): that of the first run of the command that failed, which may be one that
 * could not start; otherwise 0. */
Run *stat_job(const StatRequest *request, int *status, GError **error);
