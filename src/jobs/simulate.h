/* stat --simulate: the counts that a PMU would have given, from one more run of the command under Cachegrind. */
#pragma once

#include "model/run.h"

#include <sys/resource.h>
#include <sys/types.h>

/* How things stood before the native run. */
typedef struct {
    double clock_hz;
    off_t input_offset; /* -1 when standard input cannot be read twice */
    struct rlimit open_files;
} Simulator;

/* Fails when Valgrind is missing. */
bool simulator_prepare(Simulator *simulator, GError **error);

/* Call it straight after the native run, which the Run holds. Adds simulated counts, estimated cycles and their
 * metrics, or a warning that says why not. */
void simulator_run(const Simulator *simulator, char *const *words, Run *run);
