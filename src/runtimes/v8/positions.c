#include "runtimes/v8/positions.h"

enum { POSITION_BITS = 30, INLINING_BITS = 16, WIDE = 0, EXTRA_WIDE = 1 };

typedef struct {
    const uint8_t *next, *end;
    bool failed;
} Cursor;

static Cursor cursor_over(GBytes *bytes) {
    size_t size = 0;
    const uint8_t *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return size ? (Cursor){data, data + size} : (Cursor){0};
}

static uint64_t take_unsigned(Cursor *cursor) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && cursor->next != cursor->end; shift += 7) {
        const uint8_t byte = *cursor->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    cursor->failed = true;
    return 0;
}

/* The lowest bit marks a line in V8's own C++. Both fields are stored plus one. */
V8Position v8_position_unpack(uint64_t packed) {
    const int32_t position = (int32_t)(packed >> 1 & ((1 << POSITION_BITS) - 1)) - 1;
    const int32_t inlining = (int32_t)(packed >> (1 + POSITION_BITS) & ((1 << INLINING_BITS) - 1)) - 1;
    return (V8Position){packed & 1 ? V8_NO_POSITION : position, inlining};
}

/* Each entry is two differences from the one before. The sign of each is its lowest bit, and that of the first only
 * says whether a statement begins. */
GArray *v8_positions_decode(const V8Layout *layout, GBytes *table) {
    GArray *entries = g_array_new(false, false, sizeof(V8PositionEntry));
    Cursor cursor = cursor_over(table);
    int64_t offset = -1;
    for (uint64_t packed = 0; cursor.next != cursor.end && !cursor.failed;) {
        offset += (uint32_t)take_unsigned(&cursor) >> (layout->position_flag_bits ?: 1);
        const uint64_t step = take_unsigned(&cursor);
        packed += step >> 1 ^ -(step & 1);
        cursor.failed |= offset > INT32_MAX;
        const V8PositionEntry entry = {(int32_t)offset, v8_position_unpack(packed)};
        if (entry.source.position != V8_NO_POSITION) g_array_append_val(entries, entry);
    }
    return cursor.failed ? g_array_set_size(entries, 0) : entries;
}

/* With its prefix, if it has one; 0 if it is not known. */
static int bytecode_size(const V8Layout *layout, const uint8_t *bytecode, const uint8_t *end) {
    if (*bytecode != WIDE && *bytecode != EXTRA_WIDE) return layout->bytecode_sizes[0][*bytecode];
    const int size = bytecode + 1 < end ? layout->bytecode_sizes[*bytecode + 1][bytecode[1]] : 0;
    return size ? size + 1 : 0;
}

void v8_positions_to_baseline(const V8Layout *layout, GArray *entries, GBytes *bytecode, GBytes *lengths) {
    const Cursor code = cursor_over(bytecode);
    Cursor table = cursor_over(lengths);
    V8PositionEntry *all = (V8PositionEntry *)entries->data;
    guint done = entries->len && all[0].offset < 0;
    uint64_t pc = take_unsigned(&table);
    ptrdiff_t offset = 0;
    while (offset < code.end - code.next && !table.failed) {
        const int size = bytecode_size(layout, code.next + offset, code.end);
        table.failed |= !size || pc > INT32_MAX;
        for (offset += size; done < entries->len && all[done].offset < offset; done++) all[done].offset = (int32_t)pc;
        pc += take_unsigned(&table);
    }
    if (table.failed || offset != code.end - code.next || done < entries->len) g_array_set_size(entries, 0);
}

V8PositionEntry *v8_position_at(GArray *entries, int64_t offset) {
    if (!entries->len) return NULL;
    V8PositionEntry *all = (V8PositionEntry *)entries->data;
    guint low = 0;
    for (guint high = entries->len; high - low > 1;) {
        const guint middle = low + (high - low) / 2;
        if (all[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return &all[low];
}
