/* What else goes on in the machine over a span of time, from the kernel's running totals. */
#pragma once

#include "model/machine.h"

#include <sys/types.h>

typedef struct Activity Activity;

/* Takes the first readings, on a machine that has just been described for the same process. */
Activity *activity_begin(const Machine *machine, pid_t process);

/* Takes the second, sets the machine's `during` and its idle states' `during_s`, and frees the activity. */
void activity_end(Activity *activity, Machine *machine);
