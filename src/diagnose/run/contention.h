#pragma once

#include "model/run.h"

/* Adds a finding for each kind of sharing that the Run's contended lines show. */
void diagnose_contention(Run *run);
