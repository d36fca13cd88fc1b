/* What a system call is for, from its name and arguments. */
#pragma once

#include "profile/ledger.h"

typedef struct {
    const char *name;   /* interned, or NULL */
    const char *target; /* what its descriptor is open on, or the lock; interned, or NULL */
    double bytes;       /* that it asks to move, or NAN */
    bool for_lock;
    bool for_child;    /* or for a thread to end: the time is theirs */
    ActivityKind wait; /* what blocking in it is */
} Call;

/* `arguments` may be NULL, and `number` -1. */
Call call_describe(Thread *thread, int64_t number, const uint64_t *arguments, const Stack *stack);
