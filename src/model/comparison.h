/* What a diff found. */
#pragma once

#include "model/schema.h"

typedef struct {
    double ratio; /* b's time over a's */
} Comparison;

extern const Schema comparison_schema;
