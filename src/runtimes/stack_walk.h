/* From a thread's registers and a copy of its stack to one list of frames, native and in the user's language. */
#pragma once

#include "process/process_table.h"
#include "runtimes/runtime.h"

enum { MOST_FRAMES = 384 };

/* The runtimes' binaries that a Program's processes have mapped. */
typedef struct StackWalker StackWalker;

StackWalker *stack_walker_create(Modules *modules);

/* Only after the Program's processes have gone. */
void stack_walker_destroy(StackWalker *walker);

/* Finishes a walk whose unwinder, flags and room for frames have been set. It gives at least one frame. */
void stack_walk(StackWalker *walker, Thread *thread, StackWalk *walk);

/* The runtime whose frames the process's last walk had, or NULL. */
const Runtime *process_runtime(Process *process);

/* Sentences on the runtimes that were recognised and could not be read. */
const GPtrArray *stack_walker_problems(const StackWalker *walker);

/* The same walk with a runtime that is already attached, or with NULL. */
void stack_walk_with(const Runtime *runtime, void *state, StackWalk *walk);
