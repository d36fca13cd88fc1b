/* The programs for which even a brief stop is not harmless. A thread can have only one tracer, and can see that it has
 * one. */
#pragma once

#include "process/process_table.h"

/* Each gives the reason, or NULL. */
const char *reason_to_leave_alone(Process *process);

/* One that may trace others may trace any of them. */
const char *reason_to_leave_all_alone(Program *program);
