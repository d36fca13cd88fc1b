/* What the kernel's part of a recorded stack says. The Fold's functions must have been named. */
#pragma once

#include "profile/kernel_entry.h"
#include "report/fold.h"

bool code_is_in_kernel(const FoldedCode *code);

/* The innermost frame outside the kernel, or 0 if there is none. */
size_t first_frame_of_user(const FoldedStack *stack);

/* False unless the frames show a system call or a page fault. `roles` are those of the user's frames. */
bool kernel_frames_entry(const FoldedStack *stack, unsigned roles, KernelEntry *entry);
