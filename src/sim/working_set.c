#include "sim/working_set.h"

#define EPOCH_S 4.0

enum { MAX_SEEN_MEMBERS = 200000, MAX_SEEN_MEMBERS_EACH = 20000 };

void seen_members_init(SeenMembers *seen_members) {
    *seen_members = (SeenMembers){.frequencies = g_hash_table_new(NULL, NULL)};
}

void seen_members_deinit(SeenMembers *seen_members) {
    g_hash_table_unref(seen_members->frequencies);
}

void seen_members_age(SeenMembers *seen_members, double time_s) {
    if (g_hash_table_size(seen_members->frequencies) < MAX_SEEN_MEMBERS && time_s < seen_members->epoch_s + EPOCH_S)
        return;
    g_hash_table_remove_all(seen_members->frequencies);
    seen_members->epoch++;
    seen_members->epoch_s = time_s;
}

static const Frequencies *fuller(const WorkingSet *working_set) {
    return working_set->now.count >= working_set->fullest.count ? &working_set->now : &working_set->fullest;
}

void working_set_add(WorkingSet *working_set, SeenMembers *seen_members, uint32_t replay, uint64_t member, bool warm) {
    if (working_set->epoch != seen_members->epoch) {
        working_set->fullest = *fuller(working_set);
        working_set->now = (Frequencies){0};
        working_set->epoch = seen_members->epoch;
    }
    working_set->in_replay = working_set->replay == replay ? working_set->in_replay + 1 : 1;
    working_set->replay = replay;
    working_set->most_in_replay = MAX(working_set->most_in_replay, working_set->in_replay);
    Frequencies *now = &working_set->now;
    if (!warm || now->members >= MAX_SEEN_MEMBERS_EACH) return;
    void *key = (void *)(member ^ (uintptr_t)working_set * UINT64_C(0x9e3779b97f4a7c15));
    const unsigned times = GPOINTER_TO_UINT(g_hash_table_lookup(seen_members->frequencies, key)) + 1;
    g_hash_table_insert(seen_members->frequencies, key, GUINT_TO_POINTER(times));
    now->count++;
    now->members += times == 1;
    now->once += (times == 1) - (times == 2);
    now->twice += (times == 2) - (times == 3);
    now->meetings += times > 1 && now->last_meeting != replay;
    now->last_meeting = times > 1 ? replay : now->last_meeting;
}

/* Among equally likely members, the number met three times follows from those met once and twice. With many more, the
 * estimate is only a lower bound. */
static bool is_skewed(const Frequencies *met) {
    const double in_threes = 2.0 * met->twice * met->twice / (met->once + 1.0);
    const double in_more = met->count - met->once - 2.0 * met->twice;
    return met->once > met->count / 3 && in_more > 2.2 * in_threes + 0.01 * met->count + 8;
}

bool working_set_is_one_for_each(const WorkingSet *lines, const WorkingSet *pages, double range_pages) {
    const double met = fuller(lines)->members, by_chance = met - range_pages * (1 - exp(-met / range_pages));
    return by_chance >= 10 && met - fuller(pages)->members < by_chance / 8;
}

SizeEstimate working_set_estimate(const WorkingSet *working_set, double most) {
    const Frequencies *met = fuller(working_set);
    const double seen = MAX(met->members, working_set->most_in_replay);
    /* Two replays along one chain share a whole stretch of it, which is a single piece of luck. */
    const bool one_clump = met->meetings == 1 && met->once > 4 * met->twice;
    const bool too_few = met->once > 20 && (met->twice < 3 || one_clump); /* to say more than that it is large */
    const double unseen = too_few ? most : met->once * (met->once - 1.0) / (2 * (met->twice + 1.0));
    const double least = fmin(met->members + unseen, most);
    return (SizeEstimate){.size = fmax(seen, is_skewed(met) ? sqrt(least * most) : least),
                          .seen = seen,
                          .rare_share = ratio(met->once, met->count)};
}
