#include "formats/perf_data_order.h"

/* Old files and directories mark no rounds. This holds a round of 128 full rings of perf's usual size. */
#define MOST_WAITING_BYTES (64 * MIB)

enum { BOOKKEEPING_BYTES = 80 }; /* for each record: its entry, a copy of that while sorting, and malloc's header */

typedef struct {
    uint64_t time;
    const PerfEvent *event;
    uint8_t *bytes;
    size_t size;
} Waiting;

static Waiting *waiting_at(const PerfOrder *order, guint index) {
    return &g_array_index(order->waiting, Waiting, index);
}

void perf_order_init(PerfOrder *order, PerfRecordHandler handle, void *context) {
    *order = (PerfOrder){.handle = handle, .context = context, .waiting = g_array_new(false, false, sizeof(Waiting))};
}

void perf_order_deinit(PerfOrder *order) {
    for (guint i = 0; i < order->waiting->len; i++) g_free(waiting_at(order, i)->bytes);
    g_array_unref(order->waiting);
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
    for (; handled && order->waiting_bytes > keep_bytes && waiting_at(order, count)->time <= up_to; count++) {
        const Waiting *next = waiting_at(order, count);
        PerfRecord record;
        handled = perf_record_decode(&next->event->attr, (PerfBytes){next->bytes, next->size}, &record, error) &&
                  order->handle(order->context, next->event, &record, error);
        order->waiting_bytes -= next->size + BOOKKEEPING_BYTES;
        g_free(next->bytes);
    }
    if (count) g_array_remove_range(order->waiting, 0, count);
    return handled;
}

bool perf_order_add(PerfOrder *order, const PerfEvent *event, PerfBytes bytes, const PerfRecord *record,
                    GError **error) {
    if (!record->time) return order->handle(order->context, event, record, error);
    const Waiting waiting = {record->time, event, g_memdup2(bytes.bytes, bytes.size), bytes.size};
    g_array_append_val(order->waiting, waiting);
    order->waiting_bytes += bytes.size + BOOKKEEPING_BYTES;
    order->newest = MAX(order->newest, record->time);
    return order->waiting_bytes <= MOST_WAITING_BYTES || release(order, UINT64_MAX, MOST_WAITING_BYTES / 2, error);
}

bool perf_order_end_round(PerfOrder *order, GError **error) {
    const uint64_t safe = order->safe;
    order->safe = order->newest;
    return release(order, safe, 0, error);
}

bool perf_order_finish(PerfOrder *order, GError **error) {
    return release(order, UINT64_MAX, 0, error);
}
