/* From a request to what is counted, and where. */
#pragma once

#include "count/plan.h"
#include "jobs/stat_request.h"

/* The arranged plan, or NULL. Notes in the Run the metrics that were asked for, and warns of those that cannot be had.
 */
Plan *stat_plan(const StatRequest *request, Pmus *pmus, Run *run, GError **error);

/* For a command, a target with one thread whose id is yet to be set. Describes any other in the Run. */
Target *stat_target(const StatRequest *request, Run *run, GError **error);

/* Whether a process or thread that the request names is still there. */
bool stat_target_lives(const StatRequest *request);
