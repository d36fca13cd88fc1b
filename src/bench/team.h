/* Threads, each pinned to a CPU, that start a piece of work together. Between pieces they sleep. */
#pragma once

#include "machine/cpus.h"

#include <stdatomic.h>

typedef struct Team Team;

typedef struct {
    int index, cpu;
    const atomic_bool *stop; /* see member_must_stop */
} Member;

typedef void (*TeamWork)(const Member *member, void *context);

/* The CPUs that are online and in this process's affinity mask. The caller frees them. */
Cpus *team_usable_cpus(void);

/* Fails with the reason when a CPU does not exist, is offline or is outside the affinity mask. */
bool team_check_cpu(int cpu, GError **error);
bool team_check_cpus(const Cpus *cpus, GError **error);

/* The first of the CPUs on each core. The caller frees them. */
Cpus *team_one_per_core(const Cpus *cpus);

/* Member i runs on cpus[i]; a CPU may appear twice. NULL when one may not be used. */
Team *team_create(const int *cpus, int count, GError **error);

void team_destroy(Team *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Team, team_destroy)

int team_size(const Team *team);

/* Has every member call `work`, all at the same moment, and waits for them. Returns the seconds from the first start
 * to the last end. */
double team_run(Team *team, TeamWork work, void *context);

/* The same for work that goes on until it is told to stop, which it is `seconds` after all have started. */
double team_run_for(Team *team, double seconds, TeamWork work, void *context);

/* Cheap enough for an inner loop: nothing else on the flag's line is written during a run. */
static inline bool member_must_stop(const Member *member) {
    return atomic_load_explicit(member->stop, memory_order_relaxed);
}
