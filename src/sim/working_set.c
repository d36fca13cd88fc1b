#include "sim/working_set.h"

#define EPOCH_S 4.0

enum { MAX_MARKS = 200000, MAX_MARKS_EACH = 20000 };

void marks_init(Marks *marks) {
    *marks = (Marks){.meetings = g_hash_table_new(NULL, NULL)};
}

void marks_deinit(Marks *marks) {
    g_hash_table_unref(marks->meetings);
}

void marks_age(Marks *marks, double time_s) {
    if (g_hash_table_size(marks->meetings) < MAX_MARKS && time_s < marks->epoch_s + EPOCH_S) return;
    g_hash_table_remove_all(marks->meetings);
    marks->epoch++;
    marks->epoch_s = time_s;
}

static const Meetings *fuller(const Population *population) {
    return population->now.count >= population->fullest.count ? &population->now : &population->fullest;
}

void population_meet(Population *population, Marks *marks, uint32_t replay, uint64_t member, bool warm) {
    if (population->epoch != marks->epoch) {
        population->fullest = *fuller(population);
        population->now = (Meetings){0};
        population->epoch = marks->epoch;
    }
    population->in_replay = population->replay == replay ? population->in_replay + 1 : 1;
    population->replay = replay;
    population->most_in_replay = MAX(population->most_in_replay, population->in_replay);
    Meetings *now = &population->now;
    if (!warm || now->members >= MAX_MARKS_EACH) return;
    void *key = (void *)(member ^ (uintptr_t)population * UINT64_C(0x9e3779b97f4a7c15));
    const unsigned times = GPOINTER_TO_UINT(g_hash_table_lookup(marks->meetings, key)) + 1;
    g_hash_table_insert(marks->meetings, key, GUINT_TO_POINTER(times));
    now->count++;
    now->members += times == 1;
    now->once += (times == 1) - (times == 2);
    now->twice += (times == 2) - (times == 3);
}

/* Among equally likely members, the number met three times follows from those met once and twice. With many more, the
 * estimate is only a lower bound. */
static bool is_skewed(const Meetings *met) {
    const double in_threes = 2.0 * met->twice * met->twice / (met->once + 1.0);
    const double in_more = met->count - met->once - 2.0 * met->twice;
    return met->once > met->count / 3 && in_more > 2.2 * in_threes + 0.01 * met->count + 8;
}

bool population_is_one_for_each(const Population *lines, const Population *pages, double range_pages) {
    const double met = fuller(lines)->members, by_chance = met - range_pages * (1 - exp(-met / range_pages));
    return by_chance >= 10 && met - fuller(pages)->members < by_chance / 8;
}

Census population_census(const Population *population, double most) {
    const Meetings *met = fuller(population);
    const double seen = MAX(met->members, population->most_in_replay);
    const bool too_few = met->once > 20 && met->twice < 3; /* to say more than that it is large */
    const double unseen = too_few ? most : met->once * (met->once - 1.0) / (2 * (met->twice + 1.0));
    const double least = fmin(met->members + unseen, most);
    return (Census){.size = fmax(seen, is_skewed(met) ? sqrt(least * most) : least),
                    .seen = seen,
                    .rare_share = ratio(met->once, met->count)};
}
