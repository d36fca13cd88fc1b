/* Two snapshots of a running thread, under a millisecond apart, and the replay that must lead from one to the other. */
#pragma once

#include "arch/counting_runner.h"

enum { WINDOW_PAGE_BYTES = 4096, MOST_WINDOW_PAGES = 384 };

typedef struct {
    Registers registers;
    uint64_t words[MOST_WINDOW_PAGES][WINDOW_PAGE_BYTES / sizeof(uint64_t)];
} WindowEnd;

typedef struct {
    uint64_t pages[MOST_WINDOW_PAGES]; /* the addresses of those in both snapshots */
    size_t page_count;
    WindowEnd first, last;
    uint64_t thread_pointer;
    const ThreadExtras *extras; /* at the first, or NULL */
    double seconds;             /* of the thread's CPU time between the two */
} Window;

typedef struct {
    MemorySource late; /* for all other pages, as they are by now */
    bool same_code;
    double most_instructions, deadline_s;
    const int *abandon;        /* is read atomically */
    double usual_instructions; /* an arrival well before these is doubted; INFINITY if they are not known */

    /* Is told of each page that the thread or its copy was seen to change. It has the context of `late`. */
    void (*on_change)(void *context, uint64_t page);
} WindowReplay;

typedef enum {
    WINDOW_VERIFIED, /* the copy came to the last snapshot's pc and registers, and each word that changed has its value
                      */
    WINDOW_MISSED,
    WINDOW_LOST, /* the runner must be made afresh */
} WindowVerdict;

/* All that is needed to take the same path again. */
typedef struct {
    pid_t tid;
    Registers registers;
    ThreadExtras *extras; /* or NULL */
    uint64_t thread_pointer;
    GHashTable *pages; /* their bytes at the start, by address */
    Executed executed;
    double seconds, time_s;
} VerifiedWindow;

void verified_window_destroy(VerifiedWindow *verified);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VerifiedWindow, verified_window_destroy)

/* For a window that is verified, it sets all of `verified` but the thread and the time. */
WindowVerdict window_replay(const Window *window, CountingRunner *runner, const WindowReplay *replay,
                            VerifiedWindow *verified);
