/* Where one version of V8 keeps what a stack walk needs. Offsets count from the start of an object. */
#pragma once

#include "symbols/elf_file.h"

enum { V8_WORD = 8, V8_OPERAND_SCALES = 3, V8_MOST_BYTECODES = 256 };

/* Instance types. */
typedef struct {
    int map, shared, script, scope_info, debug_info, bytecode, code;
    int instructions; /* InstructionStream; Code where that holds its own instructions */
} V8Types;

typedef struct {
    int major, minor;

    int shared_name, shared_script; /* in a SharedFunctionInfo */
    int bytecode_positions;         /* in a BytecodeArray */

    /* In a Code. The first is a baseline Code's bytecode, and the second its table of bytecode offsets. */
    int code_deoptimization, code_positions, code_flags, code_size;
    int code_stream, code_start; /* if the instructions follow the Code's header, 0 and that header's size */

    int literals_index, shared_index, inlinings_index; /* in DeoptimizationData */
    int regexp_kind;
    int position_flag_bits; /* below each step in a table of source positions; 0 if its sign is the only flag */

    /* The rest is in every binary. */
    V8Types types;
    int function_shared, bytecode_start, scope_locals_index, baseline_kind, wasm_frame;
    uint8_t bytecode_sizes[V8_OPERAND_SCALES][V8_MOST_BYTECODES]; /* all 0 if they were not found */
} V8Layout;

/* The values of a binary's v8dbg_ symbols, by name without that prefix or a field's type, with V8's version as "major"
 * and "minor". NULL if it has none. */
GHashTable *v8_constants_read(const ElfFile *file);

/* Fails with a sentence for a version or a build whose layout is not known. */
bool v8_layout_from(GHashTable *constants, V8Layout *layout, char **problem);

void v8_layout_find_bytecode_sizes(V8Layout *layout, const uint8_t *read_only_data, size_t size);
