/* One thread's counters, for user space only, in one group. */
#pragma once

#include "shared_table.h"

#include <linux/perf_event.h>
#include <stdbool.h>

typedef struct {
    unsigned events; /* a bit for each of the table's events that opened; 0 when there are no counters */
    struct perf_event_mmap_page *pages[TABLE_EVENTS]; /* each keeps its event alive with no descriptor */
    int leader;                                       /* for read(2); -1 when the registers are read directly */
    uint64_t id;                                      /* the leader's */
} Group;

#pragma GCC visibility push(hidden)

void cpuwhy_group_open(Group *group, const TableHeader *wanted);

/* Sets all but `ns`, or returns false. */
bool cpuwhy_group_read(const Group *group, TableAmounts *amounts);

/* A forked child has its parent's descriptors but not these mappings, whose addresses may be in other use. */
void cpuwhy_group_close(Group *group, bool mapped);

#pragma GCC visibility pop
