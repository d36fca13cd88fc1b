/* The limits that a process's control groups, of version 1 or 2, put on it. Process 0 is this one. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

/* The directories of the process's group for a controller and of that group's ancestors, innermost first. */
GPtrArray *cgroup_lineage(pid_t process, const char *controller);

/* The tightest CPU quota, in CPUs, or NAN. `group`, unless NULL, gets the directory of the group that would be
 * throttled; the caller frees it. */
double cgroup_cpu_quota(pid_t process, char **group);

/* For how long the group has been throttled since it was made, or NAN. */
double cgroup_throttled_s(const char *group);

/* The tightest memory limit, or UNKNOWN. */
int64_t cgroup_memory_limit(pid_t process);
