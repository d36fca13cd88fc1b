/* What a language's runtime supplies so that its frames can be read from outside the process. It works in three steps:
 * recognise a binary, attach to each process that maps it, and take over the frames that are its own in each stack.
 *
 * The process's memory may change while it is read, or hold anything. Every walk is bounded, and a frame that cannot be
 * trusted ends the stack: none is better than a wrong one. */
#pragma once

#include "model/profile.h"
#include "symbols/unwind.h"

/* A process's memory. It returns how many bytes it read, and touches no page that the process has not. */
typedef struct {
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t count);
    void *context;
    bool (*gather)(void *context, const uint64_t *addresses, size_t count, size_t each, void *bytes); /* or NULL */
} RemoteMemory;

static inline bool remote_read(const RemoteMemory *memory, uint64_t address, void *bytes, size_t count) {
    return memory->read(memory->context, address, bytes, count) == count;
}

/* Fills `text` up to and with a terminator; fails if there is none within its size. */
bool remote_text(const RemoteMemory *memory, uint64_t address, char *text, size_t size);

/* Reads `each` bytes from every address, one after another into `bytes`, for less than so many reads would cost. */
bool remote_gather(const RemoteMemory *memory, const uint64_t *addresses, size_t count, size_t each, void *bytes);

/* A process that has mapped the binary. All of it lasts as long as the attachment. */
typedef struct {
    pid_t pid;
    Modules *modules; /* for modules_add_source */
    uint64_t bias;    /* to add to an address in the binary's file */
    RemoteMemory memory;
} RuntimeProcess;

/* One stack, as it is put together from the innermost frame outwards. */
typedef struct {
    pid_t tid;
    const char *thread_name;
    bool still;        /* the thread has not run since its registers were taken, so its memory agrees with them */
    bool blocked;      /* in a wait; only its pc and stack pointer are known */
    Unwinder unwinder; /* at the frame in question */
    /* The return addresses that the kernel found by frame pointers as it took the sample. Unlike the copy, they follow
     * a thread from one stack to another, as Go's need. A walk that is still can do without. */
    const uint64_t *links;
    size_t link_count;

    /* The result. */
    uint64_t *frames; /* addresses inside instructions, or from modules_add_source */
    size_t depth, capacity;
    bool whole; /* it reaches the thread's first function */
    ThreadRole role;
    InterpreterLock lock;
    Registers
        variables; /* an interpreter's, if any are known: its innermost function's numbers, in place of registers */
} StackWalk;

/* Passes over an address of 0, and whatever does not fit. */
static inline void walk_add(StackWalk *walk, uint64_t address) {
    if (address && walk->depth < walk->capacity) walk->frames[walk->depth++] = address;
}

typedef enum {
    FRAME_NATIVE, /* left to the unwind tables, and listed under its own address */
    FRAME_HIDDEN, /* left to the unwind tables, and not listed: the runtime has added what it stands for */
    FRAME_PASSED, /* the runtime has added what it stands for, and moved the unwinder to its caller */
    FRAME_LAST,   /* the walk ends here, with whatever the runtime has added */
} FrameVerdict;

typedef struct {
    /* What can be learnt of a binary once; NULL for any other file. It is asked of every mapped file, so a no must be
     * quick. If it is this runtime's but cannot be read, it gives NULL and sets `problem` to a sentence. */
    void *(*recognise)(Module *module, char **problem);
    GDestroyNotify forget;

    /* The state for the rest. It must not need the runtime to have started. */
    void *(*attach)(void *binary, const RuntimeProcess *process);
    GDestroyNotify detach;

    /* Before the first frame, for each frame, and after the last. The first and third may be NULL. */
    void (*begin)(void *state, StackWalk *walk);
    FrameVerdict (*frame)(void *state, StackWalk *walk);
    void (*end)(void *state, StackWalk *walk);

    size_t stack_bytes;  /* of the native stack that its walks usually need; 0 if no more than native code's */
    bool needs_still;    /* its frames are on the heap, and change as soon as the thread runs on */
    bool needs_links;    /* its stacks go on in other memory, so a sample that has no links must be still */
    bool compiled_ahead; /* its code is the user's own, as C's is */
} Runtime;

/* Ended by NULL. */
extern const Runtime *const runtimes[];
