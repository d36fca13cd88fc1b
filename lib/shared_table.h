/* The table: memory that cpuwhy shares with the programs that it starts, in which they keep their regions' totals.
 *
 * It is a memfd that cpuwhy holds at one of a few known descriptors, and that a descendant opens through /proc. So the
 * program inherits nothing, the kernel keeps other users out, the totals outlive a crash, and no file is ever left.
 * Neither side trusts what it reads there. A change of layout needs a new name. */
#pragma once

#include <stdint.h>

#define TABLE_NAME "cpuwhy-regions-1"

enum {
    TABLE_FIRST_DESCRIPTOR = 40,
    TABLE_DESCRIPTORS = 16,
    TABLE_EVENTS = 4,
    TABLE_TALLIES = 65536,
    TABLE_DEPTH = 32,
    TABLE_NAME_BYTES = 64,
};

/* As in perf_event_attr. */
typedef struct {
    uint64_t type, config;
} TableEvent;

typedef struct {
    uint64_t ns;
    uint64_t enabled_ns, running_ns; /* of the counters, which may have to take turns with others */
    uint64_t counts[TABLE_EVENTS];
} TableAmounts;

/* One thread's totals for one region. No other thread writes its cache lines. */
typedef struct {
    _Alignas(64) char name[TABLE_NAME_BYTES];
    uint32_t parent; /* the enclosing region's tally, counted from 1; or 0 */
    uint32_t events; /* a bit for each event that this thread counts */
    uint32_t read_in_user_space;
    uint64_t begun, ended;
    TableAmounts total;
} TableTally;

typedef struct {
    _Alignas(64) uint64_t event_count; /* the first event leads the group */
    TableEvent events[TABLE_EVENTS];
    uint64_t tallies_claimed;
    uint64_t calls_without_room, stray_ends;
} TableHeader;

typedef struct {
    TableHeader header;
    TableTally tallies[TABLE_TALLIES];
} SharedTable;

/* Maps the table of the nearest ancestor that has one; NULL when none has. */
__attribute__((visibility("hidden"))) SharedTable *cpuwhy_table_find(void);
