/* A file's call frame information, compiled address by address into short programs that recover the caller. */
#pragma once

#include "arch/registers.h"
#include "symbols/go_table.h"

typedef struct FrameTable FrameTable;

/* What a program can assign to, beyond the general registers. */
enum { TARGET_CFA = MAX_REGISTERS, TARGET_RETURN_ADDRESS };

/* Beyond DWARF's own operations: each ends an expression, and gives its target the result or what that points to. */
enum { STEP_ASSIGN = 0x100, STEP_RESTORE };

typedef struct {
    int32_t operation; /* DW_OP_ or STEP_; all reads of registers are DW_OP_bregx, and all constants DW_OP_consts */
    int32_t subject;   /* the register read, or the target */
    int64_t operand;
} Step;

/* The CFA comes first. The outermost frame has no return address. */
typedef struct {
    uint32_t is_signal_frame;
    uint32_t count;
    Step steps[];
} FrameRules;

/* `go` is the file's pclntab, or NULL. */
FrameTable *frame_table_create(const ElfFile *file, GoTable *go);
void frame_table_destroy(FrameTable *table);

/* NULL when the file does not describe that address. */
const FrameRules *frame_table_find(FrameTable *table, uint64_t address);

/* An array of Range for ranges_find: every function that .eh_frame describes. */
GArray *function_bounds_read(const ElfFile *file);
