/* Whether the work for each item changes as the run goes on. Each of three signs needs nothing but samples:
 *
 * - A scan is caught at a random point each time, so the register that holds its position jumps about by an amount that
 *   follows its length.
 * - A register that counts the items, or the size of what is scanned, moves ever more slowly.
 * - The rest of each item's work, which does not grow, gets an ever smaller share of the samples. */
#pragma once

#include "model/hot_path.h"
#include "profile/sample_log.h"

typedef enum {
    SAMPLE_APART,
    SAMPLE_BESIDE,
    SAMPLE_WITHIN
} SamplePart; /* of the code in question; apart is no matter */

/* There is a part for each sample. */
Trends growth_of(const LoggedSample *samples, const SamplePart *parts, size_t count);
