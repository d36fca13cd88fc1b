/* The processes and threads of the measured program. */
#pragma once

#include "formats/perf_data/record.h"
#include "linux/tasks.h"
#include "symbols/symbols.h"

#include <sched.h>

/* What one client keeps about each process or thread. The address of this description is the key. */
typedef struct {
    size_t size;
    GDestroyNotify clear; /* frees what the state points to; may be NULL */
} StateKind;

typedef struct State State;

typedef struct {
    pid_t pid;
    State *states;
    Space *space;
    uint64_t image;  /* a number that no other process, and no other exec of this one, has */
    double mapped_s; /* when the mappings were last read */
    double seen_s;   /* when it was last known to be alive */
    double looked_s;
    bool ended;
    int live_threads;
    const char *executable; /* interned; this and the next are kept only by the ptrace sampler */
    bool sanitized, narrow;
    GHashTable *shared_lines; /* see replay/sharing.h; NULL until needed */
    GArray *transcribed;      /* Mapping: as last read from /proc for a recording; NULL until then */
    double transcribed_s;
    uint64_t transcribed_image; /* the last that the recording knows of, where the kernel does not tell of execs */
} Process;

typedef struct Activity Activity;
typedef struct RegisterHistory RegisterHistory;

typedef struct {
    pid_t tid;
    Process *process;
    State *states;
    char name[17];
    double seen_s, sampled_s; /* when */
    int cpu;
    uint64_t pointer;
    TaskSchedule first, last, gained; /* the third, between the last two looks */
    bool scheduled;                   /* whether those have been read */
    bool running;
    Activity *wait;   /* what it is blocked in; NULL if that is nothing to blame */
    double blocked_s; /* when it was first seen there */
    Activity *lock;   /* that it was lately seen waiting for, or NULL */
    double lock_seen_s, locked_out_s;
    RegisterHistory *history;
    double stopped_at_s; /* its CPU time at the last ptrace stop */
    Transfers transfers; /* at the last thought of one */
    bool never_stop;
    const char *transcribed_name; /* interned; as a recording has it, where the kernel does not tell of names */
} Thread;

typedef struct {
    Modules *modules;
    GHashTable *processes, *threads; /* by id */
    uint64_t images;
    int64_t process_count, thread_count;
    GPtrArray *ended; /* ThreadUse: the busiest of the threads that are gone */
    double ended_cpu_s, ended_ready_s;
} Program;

void program_init(Program *program);
void program_deinit(Program *program);

/* These two add what is not yet known. */
Process *program_process(Program *program, pid_t pid);
Thread *program_thread(Program *program, pid_t pid, pid_t tid);

/* All zeroes on first use. A process's lasts until its next exec, and a thread's until the thread is dropped. */
void *process_state(Process *process, const StateKind *kind);
void *thread_state(Thread *thread, const StateKind *kind);

void program_note_fork(Program *program, pid_t parent, pid_t child);
void program_note_exec(Program *program, pid_t pid);

/* Drops a thread, and with the last one its process. */
void program_note_exit(Program *program, pid_t pid, pid_t tid);

/* Applies a live record of a mapping, a fork or an exec, and passes over any other. */
void program_follow(Program *program, const PerfRecord *record);

/* Drops the threads and processes that have not been seen since then, keeping their times. */
void program_forget(Program *program, double unseen_since_s);

/* Those on which its threads were running at the last roll call. */
cpu_set_t program_busy_cpus(const Program *program);

/* Reads the mappings again if they are older than this. */
void process_refresh(Process *process, pid_t tid, double max_age_s);

/* "counters+64", "the heap", "a mapping of /data/index", interned. */
const char *process_describe_data(Process *process, uint64_t address, bool with_offset);
