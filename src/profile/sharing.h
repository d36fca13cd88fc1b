/* Finds the cache lines that threads fight for, by holding the replays of different threads against each other. */
#pragma once

#include "profile/trace.h"

void find_sharing(const Trace *trace, Program *program);
