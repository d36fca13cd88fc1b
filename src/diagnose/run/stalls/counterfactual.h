/* Gives each cause the time that a loop's model saves with that cause's fix, as far as the samples bear it out. */
#pragma once

#include "diagnose/run/context.h"

/* Of the loop's traced time, so many seconds have no cause yet. Returns the model's cycles for an iteration. */
double attribute_stalls(Diagnosis *diagnosis, const Loop *loop, double seconds);
