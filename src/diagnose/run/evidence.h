/* Finding nothing is not the same as there being nothing. */
#pragma once

#include "model/run.h"

/* Why one of these causes, which are separated by commas, could not have been found in this Run; or NULL. The caller
 * frees it. */
char *lack_of_evidence(const Run *run, const char *causes);
