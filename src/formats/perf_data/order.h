/* Puts records in order of time. A recorder drains one CPU's ring after another, so a sample can reach the file before
 * the mapping that it needs. */
#pragma once

#include "formats/perf_data/reader.h"

typedef struct PerfBlock PerfBlock;

typedef struct {
    PerfRecordHandler handle;
    void *context;
    GArray *waiting;
    GPtrArray *blocks, *spare;
    PerfBlock *filling;    /* or NULL */
    uint64_t newest, safe; /* times: the latest seen, and the latest that was seen before this round */
} PerfOrder;

void perf_order_init(PerfOrder *order, PerfRecordHandler handle, void *context);
void perf_order_deinit(PerfOrder *order);

/* `record` is `bytes`, decoded. One without a time is handed over at once. */
bool perf_order_add(PerfOrder *order, const PerfEvent *event, PerfBytes bytes, const PerfRecord *record,
                    GError **error);

/* Every ring has been drained again, so nothing can still come that is older than the end of the round before. */
bool perf_order_end_round(PerfOrder *order, GError **error);

bool perf_order_finish(PerfOrder *order, GError **error);
