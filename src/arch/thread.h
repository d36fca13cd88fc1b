/* A thread's registers, as perf events and ptrace present them. */
#pragma once

#include "arch/registers.h"
#include "base/base.h"

#include <sys/types.h>

/* For perf_event_attr.sample_regs_user, and to read a sample's registers back. */
extern const uint64_t sampled_register_mask;
void registers_from_sample(const uint64_t *values, Registers *registers);

/* Whether these registers, saved on entry to the kernel, were saved by a fault and not by an interrupt. */
bool registers_show_fault(const Registers *registers);
extern const bool faults_mark_registers; /* if not, the answer is always no */

/* At a system call's instruction. The arguments after the first also last until it has returned. */
int64_t registers_call_number(const uint64_t *general);
uint64_t registers_call_argument(const uint64_t *general, int index);

enum { MAX_VECTOR_STATE_BYTES = 12 * 1024 }; /* with AMX's tiles */

typedef struct {
    int64_t number;
    uint64_t arguments[6];
} SystemCall;

/* What ptrace shows and a perf sample lacks. */
typedef struct {
    uint64_t thread_pointer;
    SystemCall call; /* that the thread is leaving; its number is -1 if there is none */
    int64_t call_result;
    size_t vector_bytes;
    uint8_t vectors[MAX_VECTOR_STATE_BYTES];
} ThreadExtras;

/* These need the thread in a ptrace stop. `extras` may be NULL. Reading fails for a thread in 32-bit mode. */
bool thread_read(pid_t tid, Registers *registers, ThreadExtras *extras);
bool thread_write(pid_t tid, const Registers *registers, const ThreadExtras *extras);

/* Makes a call that the stop ended with EINTR start again, unless a signal handler is to run first. */
void thread_restart_call(pid_t tid, const Registers *registers, const SystemCall *call);

/* Changes registers so that the thread makes this system call with the instruction that ends at `end`. */
void registers_prepare_call(Registers *registers, uint64_t end, int64_t number, const uint64_t *arguments, int count);
int64_t registers_call_result(const Registers *registers);
void registers_set_call_result(Registers *registers, int64_t result);

/* A system call and then a breakpoint, and how long the first of them is. */
extern const uint64_t call_and_trap_code;
extern const int call_instruction_bytes;

/* Finds the thread pointer of a running thread from outside; 0 if it cannot. */
uint64_t thread_find_pointer(pid_t tid);
