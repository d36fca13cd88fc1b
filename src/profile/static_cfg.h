/* One function's instructions and the jumps between them, from its file alone: all that there is to go by when no
 * replay has shown what runs before a sample. */
#pragma once

#include "arch/instruction.h"
#include "symbols/symbols.h"

#define ROUTINE_MOST_BYTES (512 * KIB)

enum { MOST_WAYS_IN = 8 };

typedef struct {
    Module *module;
    Symbol symbol;
    guint count;    /* of instructions */
    uint8_t *bytes; /* this and the rest are for routine.c */
    GArray *starts, *jumps;
    guint dispatch, dispatches;
} Routine;

/* The function that holds an address. Fails, saying why, if its code cannot be had or is not for this machine. */
Routine *routine_read(CodeAddress code, GError **error);
void routine_destroy(Routine *routine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Routine, routine_destroy)

/* The instruction that holds an offset in the module; false if it is outside the function. */
bool routine_find(const Routine *routine, uint64_t offset, guint *index);

uint64_t routine_offset(const Routine *routine, guint index);
const uint8_t *routine_bytes(const Routine *routine, guint index, size_t *count);

/* What does not decode is one byte of OP_FORBIDDEN. */
Instruction routine_instruction(const Routine *routine, guint index);

/* Where a direct jump or branch leads, if that is inside the function. */
bool routine_target(const Routine *routine, guint index, guint *target);

/* The instructions that can run just before this one, as many as fit. A call stands for its callee's return. */
int routine_ways_in(const Routine *routine, guint index, guint ways[MOST_WAYS_IN]);

/* Whether the instruction jumps back to one from which it can be reached again. */
bool routine_closes_loop(const Routine *routine, guint index);
