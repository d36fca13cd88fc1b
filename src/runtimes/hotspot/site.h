/* What one address in generated code stands for. */
#pragma once

#include "runtimes/hotspot/frame_shape.h"

typedef struct {
    FrameShape shape;
    bool is_described; /* the compiler recorded its state, as it does for every call of a Java method */
    bool awaits_work;
    uint32_t depth;
    uint64_t frames[]; /* the innermost inlined method first */
} CodeSite;

/* `pc` is of an instruction that is about to run, or else a return address. NULL if it cannot be read; or else it lasts
 * as long as the blob. Not for the interpreter. */
const CodeSite *site_at(Vm *vm, Blob *blob, uint64_t pc, bool is_running);
