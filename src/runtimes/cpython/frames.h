/* A thread's chain of Python frames. */
#pragma once

#include "runtimes/cpython/objects.h"

enum { MOST_PYTHON_FRAMES = 512 };

typedef struct {
    uint64_t address, code;
    uint64_t instruction;   /* a pointer into the bytecode, or before 3.11 an offset in it */
    uint32_t bytecode_copy; /* which one a free-threaded build runs */
    bool is_entry;          /* the outermost of those that one call of the evaluation loop runs */
    uint64_t anchor;        /* for such a frame, an address in that call's native frame; 0 if unknown */

    uint64_t source;            /* from modules_add_source; 0 for a frame that is not shown */
    uint64_t bytecode, running; /* the addresses of its first instruction and of its present one */
} PythonFrame;

typedef struct {
    PythonFrame frames[MOST_PYTHON_FRAMES]; /* the innermost first */
    size_t count;
    bool whole;
} PythonStack;

/* Follows the chain for as many frames as the walk has room for, and leaves their last three members unset. Fails if it
 * is broken. `cframe` is the thread's _PyCFrame, where there is one. */
bool python_frames_read(const PythonProcess *python, uint64_t innermost, uint64_t cframe, const StackWalk *walk,
                        PythonStack *stack);
