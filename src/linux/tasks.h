/* What /proc says of a thread, with no privilege and without stopping it. Each fails when the thread is gone. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

typedef struct {
    char name[17];
    char state; /* R, S, D, T, t, Z */
    pid_t parent;
    int cpu;
    double user_s, kernel_s, faults;
    bool only_forked; /* its process has made no exec of its own */
    uint64_t layout;  /* changes with an exec; 0 once it has no memory, or if that may not be read */
} TaskStatus;

bool task_status(pid_t pid, pid_t tid, TaskStatus *status);

/* The same for a whole process, with the children that it has waited for. */
bool process_status(pid_t pid, TaskStatus *status);

typedef struct {
    double running_s, ready_s; /* on a CPU, and in the queue for one */
    int64_t slices;
} TaskSchedule;

bool task_schedule(pid_t pid, pid_t tid, TaskSchedule *schedule);

typedef struct {
    bool running;   /* or ready to; nothing else is set then */
    int64_t number; /* of the system call that it is blocked in, or -1 */
    uint64_t arguments[6], stack_pointer, pc;
} TaskCall;

/* Needs the right to trace the thread. */
bool task_call(pid_t pid, pid_t tid, TaskCall *call);

typedef struct {
    double reads, read_bytes, writes, written_bytes;
} Transfers;

bool task_transfers(pid_t pid, pid_t tid, Transfers *transfers);

/* The same for a whole process, with its ended threads and the children that it has waited for. */
bool process_transfers(pid_t pid, Transfers *transfers);

/* The processes that a thread started, other than cpuwhy itself, as an array of pid_t that the caller frees. */
GArray *task_children(pid_t pid, pid_t tid);

/* A process's threads, likewise. */
GArray *process_threads(pid_t pid);

/* The words of its command line; none for a kernel thread, or once it has ended. The caller frees them. */
GPtrArray *process_command(pid_t pid);

/* The process that a thread is of, or 0. */
pid_t task_process(pid_t tid);

/* Whether the thread, or with `whole_process` any thread of its process, has yet to exit. */
bool task_is_alive(pid_t tid, bool whole_process);

/* Of all its threads, ended ones too; NAN once it has gone. */
double process_cpu_s(pid_t pid);

/* Masks, with signal N at bit N - 1. Those that do nothing by default count as ignored unless they are caught. */
typedef struct {
    uint64_t pending, blocked, ignored;
} TaskSignals;

bool task_signals(pid_t tid, TaskSignals *signals);

/* A process and then its descendants, or the threads of all those, likewise. */
GArray *process_tree(pid_t pid);
GArray *process_tree_threads(pid_t pid);

/* Adds `sign` times the part to the total. */
void transfers_add(Transfers *total, const Transfers *part, int sign);
