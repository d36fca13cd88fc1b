/* V8's tables from an offset in bytecode or machine code to a position in the source. */
#pragma once

#include "runtimes/v8/layout.h"

enum { V8_NOT_INLINED = -1, V8_NO_POSITION = -1 };

typedef struct {
    int32_t position; /* in characters from the start of the script */
    int32_t inlining; /* which inlined call it is in */
} V8Position;

typedef struct {
    int32_t offset; /* it holds from here to the next entry; -1 is the function's entry */
    V8Position source;
    uint64_t frame; /* from modules_add_source, or 0 until that is needed */
} V8PositionEntry;

V8Position v8_position_unpack(uint64_t packed);

/* An array of V8PositionEntry in rising order. It is empty for NULL and for what is not such a table. */
GArray *v8_positions_decode(const V8Layout *layout, GBytes *table);

/* Turns the offsets from those of the bytecode into those of its baseline code. `lengths` gives the machine code's for
 * the prologue and then for each bytecode. If they do not fit the bytecode, no entries are left. */
void v8_positions_to_baseline(const V8Layout *layout, GArray *entries, GBytes *bytecode, GBytes *lengths);

/* The entry that holds at an offset, or the first for an offset before that; NULL if there are none. */
V8PositionEntry *v8_position_at(GArray *entries, int64_t offset);
