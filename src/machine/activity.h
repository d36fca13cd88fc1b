/* What else goes on in the machine over a span of time, from the kernel's running totals. */
#pragma once

#include "machine/cpus.h"
#include "model/machine.h"

typedef struct Activity Activity;

/* Takes the first readings, on a machine that has just been described for the same process. The siblings that
 * are watched are those of the `occupied` CPUs. */
Activity *activity_begin(const Machine *machine, pid_t process, const Cpus *occupied);

/* Takes the second, sets the machine's `during` and its idle states' `during_s`, and frees the activity. */
void activity_end(Activity *activity, Machine *machine);

/* How far a total rose; UNKNOWN if either reading is. */
int64_t activity_rise(int64_t before, int64_t after);
