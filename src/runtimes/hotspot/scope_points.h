/* The addresses in a compiled method at which the compiler recorded the Java state. Each function gives the offset of
 * the innermost scope, or 0 if there is none. */
#pragma once

#include "runtimes/hotspot/code_cache.h"

uint32_t scope_of_call(const Vm *vm, Blob *blob, uint64_t return_address);

/* For any other instruction, or the return from a call that is no safepoint. */
uint32_t scope_near(Vm *vm, Blob *blob, uint64_t pc, bool is_running);
