#pragma once

#include "diagnose/run/context.h"

/* Splits the run where its main cause changes. A run with one cause throughout gets no phases. */
void find_phases(const Diagnosis *diagnosis, Profile *profile);
