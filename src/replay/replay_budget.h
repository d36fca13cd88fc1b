/* When to replay, and on which CPU. Replays are cheap beside an idle CPU and dear without one, and teach most while the
 * hot code is still new. */
#pragma once

#include <sched.h>
#include <stdbool.h>

typedef struct {
    cpu_set_t allowed, avoided;
    double credit_s; /* of cpuwhy's own time, that replays may use */
    double novelty;  /* the share of recent samples in code that few replays have reached */
    double topped_up_s;
} ReplayBudget;

void schedule_init(ReplayBudget *schedule, double now);

/* Gives cpuwhy its CPUs back. */
void schedule_deinit(ReplayBudget *schedule);

void schedule_note_sample(ReplayBudget *schedule, unsigned replays_of_its_instruction);

/* Keeps cpuwhy off these CPUs, if it is allowed any other. Returns whether it is. */
bool schedule_avoid(ReplayBudget *schedule, const cpu_set_t *busy);

/* Adds the credit for the time that has passed, and returns whether a replay is due. */
bool schedule_replay_due(ReplayBudget *schedule, double now, double age_s, bool spare_cpu);
