#include "replay/replay_budget.h"

#include <math.h>

#define FIRST_CREDIT_S 0.012
#define MOST_CREDIT_S 0.03
#define EARLY_S 1.5 /* the share of time for replays falls off after this */

enum { ENOUGH_REPLAYS = 4 };

void schedule_init(ReplayBudget *schedule, double now) {
    *schedule = (ReplayBudget){.credit_s = FIRST_CREDIT_S, .novelty = 1, .topped_up_s = now};
    sched_getaffinity(0, sizeof schedule->allowed, &schedule->allowed);
}

void schedule_deinit(ReplayBudget *schedule) {
    sched_setaffinity(0, sizeof schedule->allowed, &schedule->allowed);
}

void schedule_note_sample(ReplayBudget *schedule, unsigned replays_of_its_instruction) {
    schedule->novelty += ((replays_of_its_instruction < ENOUGH_REPLAYS) - schedule->novelty) / 32;
}

bool schedule_avoid(ReplayBudget *schedule, const cpu_set_t *busy) {
    cpu_set_t avoided, rest;
    CPU_AND(&avoided, busy, &schedule->allowed);
    CPU_XOR(&rest, &schedule->allowed, &avoided);
    const bool spare = CPU_COUNT(&rest) > 0;
    if (!CPU_EQUAL(&avoided, &schedule->avoided)) sched_setaffinity(0, sizeof rest, spare ? &rest : &schedule->allowed);
    schedule->avoided = avoided;
    return spare;
}

bool schedule_replay_due(ReplayBudget *schedule, double now, double age_s, bool spare_cpu) {
    const double early_share = spare_cpu ? 0.12 + 0.5 * schedule->novelty : 0.025 + 0.04 * schedule->novelty;
    const double share = early_share * fmax(fmin(1, EARLY_S / age_s), 0.1);
    schedule->credit_s = fmin(schedule->credit_s + share * (now - schedule->topped_up_s), MOST_CREDIT_S);
    schedule->topped_up_s = now;
    return schedule->credit_s > 0;
}
