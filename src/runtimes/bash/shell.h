/* The state of a running bash, from its memory. */
#pragma once

#include "runtimes/bash/binary.h"
#include "runtimes/runtime.h"

enum { MOST_SHELL_CALLS = 64, CALL_ARRAYS = 3 };

typedef struct {
    BashBinary *binary;
    const RuntimeProcess *process;
    uint64_t variables[CALL_ARRAYS]; /* FUNCNAME, BASH_SOURCE and BASH_LINENO, once they have been found */
} Shell;

/* A function, a sourced file or the main script. */
typedef struct {
    const char *function, *source; /* interned; the second as the script spelt it */
    int line;
} ShellCall;

typedef struct {
    ShellCall calls[MOST_SHELL_CALLS]; /* the innermost first */
    size_t count;
    bool whole;
    uint64_t input_name, streams;
} ShellStack;

/* Fails if no script is running. `waits` says that the shell is waiting for the command that it has just started. */
bool shell_read_stack(Shell *shell, bool waits, ShellStack *stack);

/* Moves on to the input that the current one interrupted. Returns the line at which it did so, or 0 if the current one
 * is `source` itself, whose lines count from its own start; or UNKNOWN. */
int shell_leave_input(const Shell *shell, ShellStack *stack, const char *source);
