/* The machine around a measured program: what it is, and what else went on in it during the run. */
#pragma once

#include "linux/cpu_set.h"
#include "model/run.h"

#include <sys/types.h>

typedef struct Surroundings Surroundings;

/* Sets run->machine. `program` says whose cgroup and affinity count. */
void surroundings_describe(Run *run, pid_t program);

/* Takes the first readings of the machine that was described, in a few milliseconds. */
Surroundings *surroundings_begin(Run *run, pid_t program);

/* Takes the second readings, puts the changes in run->machine, and frees the surroundings. */
void surroundings_end(Surroundings *surroundings, Run *run);

/* For a benchmark that kept these CPUs busy. */
void surroundings_warn_of_quota(Run *run, const Cpus *used);
