/* The reverse of perf_record_decode, for the fields that cpuwhy records, and the pieces that records are made of. */
#pragma once

#include "formats/perf_data/record.h"

static inline void put_bytes(GByteArray *out, const void *bytes, size_t count) {
    if (count) g_byte_array_append(out, bytes, count);
}

static inline void put_u32(GByteArray *out, uint32_t value) {
    put_bytes(out, &value, sizeof value);
}

static inline void put_u64(GByteArray *out, uint64_t value) {
    put_bytes(out, &value, sizeof value);
}

/* With its ending zero. */
static inline void put_text(GByteArray *out, const char *text) {
    put_bytes(out, text, strlen(text) + 1);
}

/* Adds zeroes until what has been put since `start` is a whole number of words. */
void put_padding(GByteArray *out, size_t start);

/* Starts a record, and returns where. Ending it pads it and sets its size, or takes it back if it is too long. */
size_t put_record_start(GByteArray *out, uint32_t type, uint16_t misc);
void put_record_end(GByteArray *out, size_t start);

void perf_record_encode(GByteArray *out, const struct perf_event_attr *attr, uint64_t id, const PerfRecord *record);
