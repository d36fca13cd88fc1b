#include "model/source.h"

#include <stddef.h>

const char *const source_names[] = {"counted",   "scaled",    "sampled",  "traced",
                                    "simulated", "estimated", "imported", NULL};
