/* Walks a copy of a stack, one frame at a time: by call frame information, or else by frame pointers. */
#pragma once

#include "symbols/symbols.h"

typedef struct {
    uint64_t start;
    const uint8_t *bytes;
    size_t size;
} StackCopy;

/* Fails outside the copy. */
bool stack_word(const StackCopy *stack, uint64_t address, uint64_t *word);

typedef struct {
    Space *space;
    StackCopy stack;
    Registers frame;  /* as far as they are known in this frame */
    uint64_t address; /* the pc; in a caller, one less, which lies inside its call instruction */
    CodeAddress code; /* of that */
    bool at_root;     /* the unwind tables say that this frame has no caller */
} Unwinder;

/* `stack` is a copy of the memory from the stack pointer up. */
Unwinder unwinder_begin(Space *space, const Registers *registers, const uint8_t *stack, size_t stack_bytes);

/* Moves to the caller. Fails at the end of the stack or of the copy, and where the caller is not in code. */
bool unwinder_step(Unwinder *unwinder);

/* Moves to a caller that was found by other means, whose pc is a return address. Fails if that is not in code. */
bool unwinder_move(Unwinder *unwinder, const Registers *caller);
