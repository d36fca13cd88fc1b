/* Walks one run of Java frames, from generated code out to the native code that called into Java. */
#pragma once

#include "runtimes/hotspot/vm.h"

/* Where a Java frame is, as a JavaFrameAnchor gives it. */
typedef struct {
    uint64_t sp, pc, fp;
} JavaFrame;

typedef enum {
    JAVA_TORN,    /* the frames do not fit together, and none was added */
    JAVA_CUT,     /* they are sound as far as the copy of the stack, or the room for them, goes */
    JAVA_ENTERED, /* they reach the native caller */
} JavaEnd;

typedef struct {
    JavaEnd end;
    JavaFrame caller; /* the native one */
    JavaFrame outer;  /* the Java frame that called that native code, if its stack pointer is not 0 */
    bool awaits_work;
} JavaRun;

/* From the unwinder's frame, which is in generated code. It does not move the unwinder. */
JavaRun java_stack_walk(Vm *vm, StackWalk *walk);
