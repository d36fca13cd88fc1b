/* Samples with ptrace alone: seize a running thread, interrupt it, read it, and detach. Staying attached would put
 * cpuwhy in the way of every signal. */
#pragma once

#include "process/process_table.h"
#include "sampling/sample.h"

typedef struct PtraceSampler PtraceSampler;

/* `own_child` is the process whose exit status is someone else's to collect, or 0. */
PtraceSampler *ptrace_sampler_create(pid_t own_child, size_t stack_bytes);
void ptrace_sampler_destroy(PtraceSampler *sampler);

/* Asks the running thread that is most due to stop. A thread that waits for a CPU stops only once it gets one. */
void ptrace_sampler_interrupt(PtraceSampler *sampler, Program *program);

/* Samples and releases it if it has stopped. Returns whether that is still to come; until then the caller must do
 * nothing slow. */
bool ptrace_sampler_collect(PtraceSampler *sampler, Program *program, SampleHandler handle, void *context);

/* Nothing tells a process that is not attached about an exec, but the link to the program changes. */
void ptrace_sampler_notice_exec(Program *program, Thread *thread);

/* Why some thread was left alone, or NULL. */
const char *ptrace_sampler_obstacle(const PtraceSampler *sampler);

bool ptrace_sampler_holds(const PtraceSampler *sampler);
