/* Sorted arrays of records that each begin with a Range. */
#pragma once

#include "base/base.h"

typedef struct {
    uint64_t start, end;
} Range;

static inline bool range_holds(const Range *range, uint64_t address) {
    return range->start <= address && address < range->end;
}

void ranges_sort(GArray *records);

/* How many records start at or before an address. */
guint ranges_count_up_to(GArray *records, uint64_t address);

/* The last record to start at or before an address, if it holds that address; otherwise NULL. */
void *ranges_find(GArray *records, uint64_t address);
