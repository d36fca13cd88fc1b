/* Four locks, and threads that fight for one. */
#pragma once

#include "bench/team.h"

typedef enum { LOCK_TEST_AND_SET, LOCK_TICKET, LOCK_QUEUED, LOCK_MUTEX, LOCK_KINDS } LockKind;

extern const char *const lock_names[LOCK_KINDS];

/* From when the last thread joined in: until those that share a CPU have had a turn on it, a queue has no one in it
 * who is not running. */
typedef struct {
    double seconds;
    uint64_t acquisitions;
    uint64_t lost;       /* additions to the counter: none, if the lock is one */
    double fairness;     /* the fewest that a thread got, over the most */
    double worst_wait_s; /* the longest that a thread went without the lock */
} LockFight;

/* Every member takes the lock, adds to a counter, lets go and reads the clock, over and over. It ends on time even when
 * a lock's next owner has no CPU, because those who wait give up. */
LockFight lock_fight(LockKind kind, Team *team, double seconds);
