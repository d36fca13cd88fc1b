/* The simulated core says what all the load, store and denormal hazards of a loop cost together. They share that by how
 * often each happens and what it costs. */
#pragma once

#include "diagnose/run/context.h"

typedef enum { HAZARD_FORWARDING, HAZARD_SPLIT, HAZARD_ALIAS, HAZARD_DENORMAL, HAZARD_COUNT } Hazard;

void attribute_hazard(Diagnosis *diagnosis, const Rule *rule, const Remainder *left, Hazard hazard);
