/* How much of its frame generated code has built at an instruction. It has no unwind tables, so this reads the code. */
#pragma once

#include "runtimes/hotspot/code_cache.h"

typedef struct {
    int32_t bytes;                /* between the stack pointer and the return address; -1 if that is not known */
    bool has_saved_frame_pointer; /* just below the return address; or else it is still in its register */
    bool is_in_prologue;
} FrameShape;

/* The shape once the prologue is over. */
FrameShape full_frame_shape(const Blob *blob);

/* The shape at an instruction that is about to run. */
FrameShape frame_shape_at(const Vm *vm, const Blob *blob, uint64_t pc);

/* Whether a call ends at this address. `target` is 0 if it cannot be told. */
bool call_ends_at(const Vm *vm, uint64_t address, uint64_t *target);

/* Where the interpreter's code for entering a method pushes the frame pointer, or 0 if it needs no frame. */
uint64_t interpreter_frame_push(const Vm *vm, uint64_t entry);

/* The caller's registers, if the interpreter has already left the frame of a method that returns. */
bool interpreter_has_left(const Vm *vm, const Unwinder *unwinder, uint64_t *pc, uint64_t *sp);
