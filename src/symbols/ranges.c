#include "symbols/ranges.h"

static int by_start(const void *a, const void *b) {
    const Range *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

void ranges_sort(GArray *records) {
    g_array_sort(records, by_start);
}

static Range *range_at(const GArray *records, size_t record_bytes, guint index) {
    return (Range *)(records->data + index * record_bytes);
}

guint ranges_count_up_to(GArray *records, uint64_t address) {
    const size_t record_bytes = g_array_get_element_size(records);
    guint low = 0, high = records->len;
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (range_at(records, record_bytes, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *ranges_find(GArray *records, uint64_t address) {
    const guint count = ranges_count_up_to(records, address);
    Range *range = count ? range_at(records, g_array_get_element_size(records), count - 1) : NULL;
    return range && range_holds(range, address) ? range : NULL;
}
