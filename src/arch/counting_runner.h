/* Runs a copy of a thread towards a goal in a sandbox, and counts what it executes on the way. It logs no steps, and so
 * is some fifty times as fast as a Stepper. */
#pragma once

#include "arch/instruction.h"
#include "arch/sandbox.h"

typedef struct CountingRunner CountingRunner;

typedef struct {
    double instructions, branches, loads, stores, system_calls;
    double vector_tests; /* take a vector register's value into the flags or a general register */
} Executed;

static inline void executed_add(Executed *executed, const Instruction *instruction, double times) {
    executed->instructions += times;
    if (instruction->operation >= OP_BRANCH && instruction->operation <= OP_RETURN) executed->branches += times;
    if (instruction->operation == OP_SYSTEM_CALL) executed->system_calls += times;
    if (instruction->reads & VECTOR_SLOTS && instruction->writes & ~VECTOR_SLOTS) executed->vector_tests += times;
    for (int i = 0; i < instruction->access_count; i++) {
        if (instruction->accesses[i].loads) executed->loads += times;
        if (instruction->accesses[i].stores) executed->stores += times;
    }
}

typedef enum {
    RUNNER_AT_GOAL, /* the pc, the general registers and the required words are the goal's */
    RUNNER_PAUSED,  /* as it does every millisecond or so */
    RUNNER_STUCK,   /* at a fault, or at a system call whose result cannot be foreseen */
    RUNNER_LOST,    /* the sandbox is */
} RunnerStop;

typedef struct {
    const Registers *start, *goal;
    const ThreadExtras *extras; /* or NULL, and then the vector registers start as zeroes */
    uint64_t thread_pointer;
    bool same_code; /* as in the last run */
    MemorySource memory;
} RunnerJob;

CountingRunner *counting_runner_create(GError **error);
void counting_runner_destroy(CountingRunner *runner);
Sandbox *counting_runner_sandbox(CountingRunner *runner);

bool counting_runner_start(CountingRunner *runner, const RunnerJob *job);

/* What a `read` brings is taken from `memory_at_goal`. */
RunnerStop counting_runner_resume(CountingRunner *runner, const MemorySource *memory,
                                  const MemorySource *memory_at_goal);

/* Makes a word of memory part of the goal. Only the last few are remembered. */
void counting_runner_require(CountingRunner *runner, uint64_t address, uint64_t value);

Executed counting_runner_executed(const CountingRunner *runner);
