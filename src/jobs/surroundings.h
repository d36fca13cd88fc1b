/* The machine around a measured program: what it is, and what else went on in it during the run. */
#pragma once

#include "model/run.h"

#include <sys/types.h>

typedef struct Surroundings Surroundings;

/* Sets run->machine and takes the first readings, in a few milliseconds. `program` says whose cgroup counts. */
Surroundings *surroundings_begin(Run *run, pid_t program);

/* Takes the second readings, puts the changes in run->machine, and frees the surroundings. */
void surroundings_end(Surroundings *surroundings, Run *run);
