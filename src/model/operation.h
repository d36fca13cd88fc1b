/* Kinds of instruction, as far as they differ in cost. */
#pragma once

#include <stdbool.h>

typedef enum {
    OP_SIMPLE, /* one cycle in an integer unit */
    OP_MOVE,   /* a plain load or store, or a copy that the renamer does */
    OP_NOTHING,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_WIDE_DIVIDE, /* 64 bits, which is far slower on older Intel cores */
    OP_VECTOR,
    OP_CONVERT, /* or any other vector operation of a few cycles */
    OP_FLOAT_ADD,
    OP_FLOAT_MULTIPLY,
    OP_FLOAT_FUSED,
    OP_FLOAT_DIVIDE, /* or square root */
    OP_ATOMIC,       /* or fence */
    OP_SWAP,         /* an atomic that can take a lock: exchange, compare and swap, test and set */
    OP_PAUSE,
    OP_PREFETCH,
    OP_MICROCODED, /* string operations, gathers, reading the clock: no simple cost */
    OP_BRANCH,
    OP_JUMP,
    OP_CALL,
    OP_RETURN,
    OP_SYSTEM_CALL,
    OP_FORBIDDEN, /* must not run in a replay */
} Operation;

extern const char *const operation_names[];

static inline bool operation_divides(Operation operation) {
    return operation == OP_DIVIDE || operation == OP_WIDE_DIVIDE || operation == OP_FLOAT_DIVIDE;
}
