/* While no thread of a program runs, all of them wait, but only one wait costs time: that of the thread which waits for
 * the outside world. The others wait for it. */
#pragma once

#include "offcpu/wait_timeline.h"
#include "process/process_table.h"

typedef struct {
    Thread *thread;
    WaitKind kind;     /* of the last wait that it was seen in */
    bool passive;      /* that wait was for work or a signal to arrive */
    uint64_t since_ns; /* when it last blocked */
} Waiter;

void waiter_note(Waiter *waiter, const Wait *wait);

/* The likelier culprit of two, either of which may be NULL. `first_woke` says that the first one's waking ended the
 * idleness. */
const Waiter *likelier_culprit(const Waiter *first, const Waiter *second, bool first_woke);
