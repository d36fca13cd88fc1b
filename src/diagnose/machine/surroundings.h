/* Whether the machine spoiled a measurement. */
#pragma once

#include "model/run.h"

/* Adds to run->warnings, once however often it is called. Quota throttling and heavy steal are left to the cause
 * cpu-starved. */
void warn_of_surroundings(Run *run);
