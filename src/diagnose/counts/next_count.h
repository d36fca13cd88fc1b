#pragma once

#include "model/machine.h"

/* The options of `cpuwhy stat` that would settle a cause with events that this CPU has; NULL when it has none, or is
 * not known. */
const char *next_count(const Machine *machine, const char *cause);
