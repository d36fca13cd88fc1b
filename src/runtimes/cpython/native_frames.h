/* A Python thread's native frames, each with the part that it plays. */
#pragma once

#include "runtimes/runtime.h"

enum { MOST_NATIVE_FRAMES = 512 };

typedef enum {
    NATIVE_FOREIGN = 1, /* outside the interpreter's binary */
    NATIVE_BUILTIN,     /* inside it, at work for a line of Python */
    NATIVE_GLUE,        /* it only passes a call on */
    NATIVE_LOOP,        /* the evaluation loop */
    NATIVE_UNNAMED,     /* inside it, and stripped of its name */
} NativeKind;

typedef struct {
    uint64_t address, stack_pointer;
    CodeAddress code;
    NativeKind kind;
    uint64_t builtin; /* its name in Python, from modules_add_source; or 0. Only those inside any loop have one. */
} NativeFrame;

typedef struct {
    NativeFrame frames[MOST_NATIVE_FRAMES]; /* the innermost first */
    size_t count;
    Registers loop_registers; /* in the innermost call of the evaluation loop; none is known if there is none */
} NativeStack;

/* What is known of the functions in an interpreter's binary and its extensions. */
typedef struct NativeKinds NativeKinds;

NativeKinds *native_kinds_create(Module *interpreter);
void native_kinds_destroy(NativeKinds *kinds);

/* Adds the unwinder's frame. Fails when there is no room for another. */
bool native_stack_add(NativeStack *stack, NativeKinds *kinds, Modules *modules, const Unwinder *unwinder);
