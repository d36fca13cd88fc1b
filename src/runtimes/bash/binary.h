/* Where a bash keeps things, and what its functions mean for a stack. */
#pragma once

#include "symbols/symbols.h"

typedef enum {
    BASH_LINE,            /* line_number */
    BASH_LAST_SIMPLE,     /* the line of the simple command that was started last */
    BASH_STREAMS,         /* the inputs that have been put aside for a string or a sourced file */
    BASH_INPUT_NAME,      /* of the current input */
    BASH_VARIABLES,       /* the global scope */
    BASH_CURRENT_COMMAND, /* last, because it may be 0: before 5.3 it is static */
    BASH_GLOBALS,
} BashGlobal;

typedef enum {
    BASH_OTHER,    /* named, or in a library */
    BASH_PLUMBING, /* a step from a command to what it does, whose name tells the user nothing */
    BASH_WAITS,
    BASH_COPIES, /* a function's body, which is the first thing that a call does */
    /* These run the script. */
    BASH_EXECUTES,
    BASH_READS,  /* the main script, a command at a time */
    BASH_PARSES, /* a string or a sourced file, as a new input */
    BASH_CALLS,  /* a shell function */
} BashCode;

typedef struct {
    Module *module;
    uint64_t globals[BASH_GLOBALS];
    uint64_t call_function; /* execute_function, or 0 */
    size_t array_head;      /* its offset in an ARRAY */
    uint32_t hash_seed;
    GHashTable *kinds; /* by offset */
} BashBinary;

BashBinary *bash_binary_open(Module *module, char **problem);
void bash_binary_close(BashBinary *binary);

BashCode bash_code_kind(BashBinary *binary, CodeAddress code);
