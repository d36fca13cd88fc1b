/* Telling apart the levels that a figure moves between. */
#pragma once

#include "base/base.h"

enum { MAX_PHASES = 4 };

/* Given IPC or CPUs used at even steps, returns a letter for each step, from 'A' in order of first appearance, with '.'
 * for NAN. NULL when the steps do not fall into distinct levels that each last. The caller frees it. */
char *phases_find(const double *values, size_t count);
