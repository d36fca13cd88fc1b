/* Reads fields off untrusted bytes. Past the end it gives zeroes, and remembers the first field that did not fit. */
#pragma once

#include "formats/perf_data/record.h"

typedef struct {
    const uint8_t *at;
    size_t left;
    const char *overrun; /* the name of that field, or NULL */
} PerfCursor;

static inline PerfCursor cursor_over(PerfBytes bytes) {
    return (PerfCursor){bytes.bytes ?: (const uint8_t *)"", bytes.size};
}

static inline PerfBytes cursor_bytes(PerfCursor *cursor, uint64_t size, const char *field) {
    if (G_UNLIKELY(size > cursor->left)) {
        cursor->overrun = cursor->overrun ?: field;
        cursor->left = size = 0;
    }
    cursor->at += size;
    cursor->left -= size;
    return (PerfBytes){cursor->at - size, size};
}

/* `count` items of `words_each` words. */
static inline PerfWords cursor_words(PerfCursor *cursor, uint64_t count, size_t words_each, const char *field) {
    const PerfBytes bytes = cursor_bytes(cursor, count > UINT32_MAX ? UINT64_MAX : count * words_each * 8, field);
    return (PerfWords){bytes.bytes, bytes.size / 8};
}

static inline uint64_t cursor_u64(PerfCursor *cursor, const char *field) {
    const PerfWords word = cursor_words(cursor, 1, 1, field);
    return word.count ? perf_word(word, 0) : 0;
}

static inline uint32_t cursor_u32(PerfCursor *cursor, const char *field) {
    uint32_t value = 0;
    const PerfBytes bytes = cursor_bytes(cursor, sizeof value, field);
    if (bytes.size) memcpy(&value, bytes.bytes, sizeof value);
    return value;
}

/* Text that takes up the rest, and must end in it. */
static inline const char *cursor_text(PerfCursor *cursor, const char *field) {
    const bool ends = memchr(cursor->at, '\0', cursor->left) != NULL;
    const PerfBytes text = cursor_bytes(cursor, ends ? cursor->left : UINT64_MAX, field);
    return ends ? (const char *)text.bytes : "";
}

/* A cursor on what follows a record's header. */
static inline PerfCursor cursor_in_record(PerfBytes record, struct perf_event_header *header) {
    PerfCursor cursor = cursor_over(record);
    *header = (struct perf_event_header){0};
    if (cursor_bytes(&cursor, sizeof *header, "header").size) memcpy(header, record.bytes, sizeof *header);
    return cursor;
}

static inline bool cursor_check(const PerfCursor *cursor, const char *what, GError **error) {
    return !cursor->overrun || fail(error, "%s is too short for its %s", what, cursor->overrun);
}
