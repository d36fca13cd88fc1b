/* The runtime's records of goroutines and threads, in a process's memory. They need a known layout. */
#pragma once

#include "runtimes/go/binary.h"
#include "runtimes/runtime.h"

enum { GO_STACK_BYTES = 32768 };

typedef struct {
    GoBinary *binary;
    const RuntimeProcess *process;
    uint8_t stack[GO_STACK_BYTES]; /* the copy of a second stack that a walk has moved to */
} GoProcess;

typedef enum { GO_RUNNABLE = 1, GO_RUNNING = 2, GO_IN_CALL = 3, GO_PARKED = 4, GO_PREEMPTED = 9 } GoStatus;

typedef struct {
    uint64_t address, thread; /* of its g, and of the m that runs it */
    uint64_t stack_start, stack_end;
    uint64_t pc, stack_pointer, link; /* where it last left its stack */
    uint64_t function;                /* with which it began */
    uint32_t status;
    uint8_t run_count; /* it rises whenever the goroutine stops running, and wraps */
} Goroutine;

/* Fails if there is no g at the address, or only that of a system stack that has yet to run a goroutine. */
bool goroutine_read(const GoProcess *go, uint64_t address, Goroutine *goroutine);

/* The goroutine that a thread is running. Fails if it has none, or if the m is not that thread's. */
bool goroutine_of_thread(const GoProcess *go, uint64_t thread, pid_t tid, Goroutine *goroutine);

/* Starts at the frame in which it left its stack, on a copy in `go`. */
bool goroutine_unwinder(GoProcess *go, Space *space, const Goroutine *goroutine, Unwinder *unwinder);
