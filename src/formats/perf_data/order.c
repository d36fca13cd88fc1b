#include "formats/perf_data/order.h"

/* Old files and directories mark no rounds. This holds a round of 128 full rings of perf's usual size. */
#define MOST_WAITING_BYTES (64 * MIB)

/* Records are copied one after another into blocks, which are used again: malloc for each took a fifth of the time. */
struct PerfBlock {
    size_t used, records;
    uint8_t bytes[256 * KIB];
};

typedef struct {
    uint64_t time;
    const PerfEvent *event;
    PerfBlock *block;
    uint32_t offset, size;
} Waiting;

static Waiting *waiting_at(const PerfOrder *order, guint index) {
    return &g_array_index(order->waiting, Waiting, index);
}

void perf_order_init(PerfOrder *order, PerfRecordHandler handle, void *context) {
    *order = (PerfOrder){.handle = handle,
                         .context = context,
                         .waiting = g_array_new(false, false, sizeof(Waiting)),
                         .blocks = g_ptr_array_new_with_free_func(g_free),
                         .spare = g_ptr_array_new()};
}

void perf_order_deinit(PerfOrder *order) {
    g_array_unref(order->waiting);
    g_ptr_array_unref(order->blocks);
    g_ptr_array_unref(order->spare);
}

/* Sorting takes a second copy of each entry. */
static size_t held_bytes(const PerfOrder *order, size_t records) {
    return (order->blocks->len - order->spare->len) * sizeof(PerfBlock) + records * 2 * sizeof(Waiting);
}

static PerfBlock *block_with_room(PerfOrder *order, size_t size) {
    if (order->filling && size <= sizeof order->filling->bytes - order->filling->used) return order->filling;
    if (!order->spare->len) {
        g_ptr_array_add(order->blocks, g_new(PerfBlock, 1));
        g_ptr_array_add(order->spare, order->blocks->pdata[order->blocks->len - 1]);
    }
    order->filling = g_ptr_array_steal_index_fast(order->spare, order->spare->len - 1);
    order->filling->used = order->filling->records = 0;
    return order->filling;
}

static void leave_block(PerfOrder *order, PerfBlock *block) {
    if (--block->records) return;
    if (block == order->filling) order->filling = NULL;
    g_ptr_array_add(order->spare, block);
}

static int earlier_first(const void *a, const void *b) {
    const Waiting *one = a, *other = b;
    return (one->time > other->time) - (one->time < other->time);
}

/* The sort is stable, so records of one time stay in the order of the file. */
static void sort(PerfOrder *order) {
    guint in_order = 1;
    while (in_order < order->waiting->len && waiting_at(order, in_order - 1)->time <= waiting_at(order, in_order)->time)
        in_order++;
    if (in_order < order->waiting->len) g_array_sort(order->waiting, earlier_first);
}

/* Hands over records up to a time, for as long as more than so many bytes wait. */
static bool release(PerfOrder *order, uint64_t up_to, size_t keep_bytes, GError **error) {
    sort(order);
    bool handled = true;
    guint count = 0;
    for (; handled && count < order->waiting->len; count++) {
        const Waiting *next = waiting_at(order, count);
        if (next->time > up_to || held_bytes(order, order->waiting->len - count) <= keep_bytes) break;
        const PerfBytes bytes = {next->block->bytes + next->offset, next->size};
        PerfRecord record;
        handled = perf_record_decode(&next->event->attr, bytes, &record, error) &&
                  order->handle(order->context, next->event, &record, error);
        leave_block(order, next->block);
    }
    if (count) g_array_remove_range(order->waiting, 0, count);
    return handled;
}

bool perf_order_add(PerfOrder *order, const PerfEvent *event, PerfBytes bytes, const PerfRecord *record,
                    GError **error) {
    if (!record->time) return order->handle(order->context, event, record, error);
    PerfBlock *block = block_with_room(order, bytes.size);
    g_array_append_vals(order->waiting, &(Waiting){record->time, event, block, block->used, bytes.size}, 1);
    memcpy(block->bytes + block->used, bytes.bytes, bytes.size);
    block->used += bytes.size;
    block->records++;
    order->newest = MAX(order->newest, record->time);
    return held_bytes(order, order->waiting->len) <= MOST_WAITING_BYTES ||
           release(order, UINT64_MAX, MOST_WAITING_BYTES / 2, error);
}

bool perf_order_end_round(PerfOrder *order, GError **error) {
    const uint64_t safe = order->safe;
    order->safe = order->newest;
    return release(order, safe, 0, error);
}

bool perf_order_finish(PerfOrder *order, GError **error) {
    return release(order, UINT64_MAX, 0, error);
}
