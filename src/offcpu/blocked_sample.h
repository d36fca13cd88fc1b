/* What a blocked thread is waiting for, and where, without stopping it. */
#pragma once

#include "process/tcp_peers.h"
#include "runtimes/stack_walk.h"
#include "symbols/function_roles.h"

typedef struct {
    StackWalker *walker;
    RoleCache *roles;
    Connections *connections;
} BlockedSampler;

/* A Wait (see offcpu/wait_timeline.h), and the moment at which it was seen; or NULL if the thread moved on
 * meanwhile. For a call with no pc, which may not be read, only the thread's `state` is left to go by. A state of 0 is
 * read afresh. */
GBytes *sample_blocked_thread(const BlockedSampler *sampler, Thread *thread, const TaskCall *call, char state,
                              uint64_t *time_ns);
