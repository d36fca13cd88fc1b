#include "runtimes/cpython/line_table.h"

typedef struct {
    const uint8_t *at, *end;
    GArray *table;
    uint32_t offset, line; /* unsigned, so that a damaged table wraps */
} Decoder;

static void advance(Decoder *decoder, uint32_t bytes) {
    GArray *table = decoder->table;
    const LineRange range = {decoder->offset += bytes, (int)decoder->line};
    if (table->len && g_array_index(table, LineRange, table->len - 1).line == range.line)
        g_array_index(table, LineRange, table->len - 1).end = range.end;
    else if (bytes)
        g_array_append_val(table, range);
}

/* Pairs of steps, in the bytecode and then in the source. The table does not say where the bytecode ends. */
static void decode_lnotab(Decoder *decoder) {
    for (; decoder->end - decoder->at >= 2; decoder->at += 2) {
        advance(decoder, decoder->at[0]);
        decoder->line += (int8_t)decoder->at[1];
    }
    advance(decoder, UINT32_MAX - decoder->offset);
}

/* Pairs of a range's length and the step to its line. */
static void decode_ranges(Decoder *decoder) {
    for (; decoder->end - decoder->at >= 2; decoder->at += 2) {
        if ((int8_t)decoder->at[1] != INT8_MIN) decoder->line += (int8_t)decoder->at[1];
        advance(decoder, decoder->at[0]);
    }
}

/* Six bits a byte, lowest first, with the sign in the lowest of all. */
static uint32_t signed_varint(const uint8_t *at, const uint8_t *end) {
    uint32_t value = 0;
    for (int shift = 0; at < end && shift < 32; shift += 6) {
        value |= (uint32_t)(*at & 63) << shift;
        if (!(*at++ & 64)) break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. It holds the entry's form and its length; columns follow. */
static void decode_locations(Decoder *decoder) {
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
    while (decoder->at < decoder->end) {
        const uint8_t head = *decoder->at++, form = head >> 3 & 15;
        if (!(head & 0x80)) continue;
        if (form >= ONE_LINE && form < NO_COLUMNS) decoder->line += form - ONE_LINE;
        if (form == NO_COLUMNS || form == LONG) decoder->line += signed_varint(decoder->at, decoder->end);
        advance(decoder, ((head & 7) + 1) * BYTECODE_UNIT_BYTES);
    }
}

GArray *line_table_decode(LineFormat format, const uint8_t *bytes, size_t size, int first_line) {
    Decoder decoder = {bytes, size ? bytes + size : bytes, g_array_new(false, false, sizeof(LineRange)), 0, first_line};
    if (format == LINES_RANGES) decode_ranges(&decoder);
    if (format == LINES_LOCATIONS) decode_locations(&decoder);
    if (!decoder.table->len) decode_lnotab(&decoder); /* which also serves code whose table was emptied */
    return decoder.table;
}

LineRange *line_table_find(const GArray *table, uint64_t offset) {
    LineRange *ranges = (LineRange *)table->data;
    size_t low = 0, high = table->len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranges[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->len ? &ranges[low] : NULL;
}
