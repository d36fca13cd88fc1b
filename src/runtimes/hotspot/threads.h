/* What a thread of the VM is for, and where it left Java. */
#pragma once

#include "runtimes/hotspot/java_stack.h"

/* What is seen of a stack, frame by frame. */
typedef struct {
    bool has_java, awaits_work;
    unsigned signs, signs_of_name;
} ThreadEvidence;

ThreadEvidence thread_evidence_begin(const char *thread_name);

/* Notes a native frame. */
void thread_evidence_add(Vm *vm, ThreadEvidence *evidence, CodeAddress code, uint64_t address);

ThreadRole thread_role_of(const Vm *vm, const ThreadEvidence *evidence, const StackWalk *walk);

/* The last Java frame of a thread that is in native code or in the VM, as it is now. Its stack pointer is 0 if there is
 * none. */
JavaFrame thread_anchor(Vm *vm, pid_t tid);
