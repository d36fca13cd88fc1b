/* The processes and threads of the measured program. */
#pragma once

#include "formats/perf_data/record.h"
#include "linux/tasks.h"
#include "symbols/symbols.h"

/* What one client keeps about each process or thread. The address of this description is the key. */
typedef struct {
    size_t size;
    GDestroyNotify clear; /* frees what the state points to; may be NULL */
} StateKind;

typedef struct State State;
typedef struct Program Program;

typedef struct {
    pid_t pid, parent;
    Program *program;
    State *states;
    Space *space;
    uint64_t image;  /* a number that no other process, and no other exec of this one, has */
    double mapped_s; /* when the mappings were last read from /proc */
    int live_threads;
    bool only_forked; /* it is known to have made no exec */
} Process;

typedef struct {
    pid_t tid;
    Process *process;
    State *states;
    char name[17];
    bool running;     /* or ready to */
    int cpu;          /* where it was last seen, or -1 */
    double sampled_s; /* when */
} Thread;

typedef void (*RecordHandler)(void *context, const PerfRecord *record);

struct Program {
    Modules *modules;
    GHashTable *processes, *threads; /* by id */
    uint64_t images;
    int64_t process_count, thread_count;
    RecordHandler listener; /* or NULL; see program_follow */
    void *listener_context;
};

void program_init(Program *program);
void program_deinit(Program *program);

/* These two add what is not yet known. */
Process *program_process(Program *program, pid_t pid);
Thread *program_thread(Program *program, pid_t pid, pid_t tid);

/* NULL if it is not known. */
Process *program_find_process(const Program *program, pid_t pid);
Thread *program_find_thread(const Program *program, pid_t tid);

/* That of its first thread, or "" once that has ended. */
const char *process_name(const Process *process);

/* All zeroes on first use. A process's lasts until its next exec, and a thread's until the thread is dropped. */
void *process_state(Process *process, const StateKind *kind);
void *thread_state(Thread *thread, const StateKind *kind);

void program_note_fork(Program *program, pid_t parent, pid_t child);
void program_note_exec(Program *program, pid_t pid);

/* Drops a thread, and with the last one its process. */
void program_note_exit(Program *program, pid_t pid, pid_t tid);

/* Applies a live record: one of the kernel's, or one made from /proc, which has no time. The listener gets each while
 * what it names is there: before an exec or an exit is applied, and after any other. */
void program_follow(Program *program, const PerfRecord *record);

#define FRESH_MAPPINGS_S 0.002

/* Follows the mappings that /proc shows and that are not yet known, unless it was asked less than this long ago. */
void process_refresh(Process *process, pid_t tid, double max_age_s);

/* "counters+64", "the heap", "a mapping of /data/index", interned. */
const char *process_describe_data(Process *process, uint64_t address, bool with_offset);
