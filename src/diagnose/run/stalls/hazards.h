/* The simulated core says what all the load, store and denormal hazards of a loop add together. They share that by how
 * often each happens and what it costs. */
#pragma once

#include "diagnose/run/stalls/loop_model.h"

typedef enum { HAZARD_FORWARDING, HAZARD_SPLIT, HAZARD_ALIAS, HAZARD_DENORMAL, HAZARD_COUNT } Hazard;

void demand_hazard(const Diagnosis *diagnosis, LoopModel *model, const Rule *rule, Hazard hazard);
