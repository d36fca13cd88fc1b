/* One function's instructions and the jumps between them, from its file alone: all that there is to go by when no
 * replay has shown what runs before a sample. */
#pragma once

#include "arch/instruction.h"
#include "symbols/symbols.h"

#define CFG_MOST_BYTES (512 * KIB)

enum { MOST_WAYS_IN = 8 };

typedef struct {
    Module *module;
    Symbol symbol;
    guint count;    /* of instructions */
    uint8_t *bytes; /* this and the rest are for function.c */
    GArray *starts, *jumps;
    guint dispatch, dispatches;
} ControlFlowGraph;

/* The function that holds an address. Fails, saying why, if its code cannot be had or is not for this machine. */
ControlFlowGraph *cfg_read(CodeAddress code, GError **error);
void cfg_destroy(ControlFlowGraph *cfg);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlFlowGraph, cfg_destroy)

/* The instruction that holds an offset in the module; false if it is outside the function. */
bool cfg_find(const ControlFlowGraph *cfg, uint64_t offset, guint *index);

uint64_t cfg_offset(const ControlFlowGraph *cfg, guint index);
const uint8_t *cfg_bytes(const ControlFlowGraph *cfg, guint index, size_t *count);

/* What does not decode is one byte of OP_FORBIDDEN. */
Instruction cfg_instruction(const ControlFlowGraph *cfg, guint index);

/* Where a direct jump or branch leads, if that is inside the function. */
bool cfg_target(const ControlFlowGraph *cfg, guint index, guint *target);

/* The instructions that can run just before this one, as many as fit. A call stands for its callee's return. */
int cfg_ways_in(const ControlFlowGraph *cfg, guint index, guint ways[MOST_WAYS_IN]);

/* Whether the instruction jumps back to one from which it can be reached again. */
bool cfg_closes_loop(const ControlFlowGraph *cfg, guint index);
