/* How a cost grows with the size of the problem. */
#pragma once

#include "model/comparison.h"

enum { FEWEST_SIZES = 3 };

typedef struct {
    double n;             /* above 0 */
    const GArray *values; /* of its runs; all above 0 */
} SizeRuns;

/* Fills in the figures and the law. The sizes rise, and there are at least FEWEST_SIZES. */
void growth_fit(Growth *growth, const SizeRuns *sizes, guint count);
