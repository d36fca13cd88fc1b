/* Estimates how many lines or pages an instruction uses over the whole run, from the few that each replay meets. This
 * is Chao's estimator of unseen species: if f1 members were met by one replay and f2 by two, about f1^2 / 2 f2 were met
 * by none. Unlike a count of collisions it is not misled by a few hot members, such as the top of a tree. */
#pragma once

#include "sim/instruction_stats.h"

typedef struct {
    GHashTable *frequencies; /* how many replays met each member of each working set */
    uint32_t epoch;
    double epoch_s;
} SeenMembers;

void seen_members_init(SeenMembers *seen_members);
void seen_members_deinit(SeenMembers *seen_members);

/* Call before each replay. Old marks are dropped from time to time, since programs move on to new data. */
void seen_members_age(SeenMembers *seen_members, double time_s);

/* Notes a member the first time that a replay meets it. Those of a replay's warm-up only count towards its own total.
 */
void working_set_add(WorkingSet *working_set, SeenMembers *seen_members, uint32_t replay, uint64_t member, bool warm);

typedef struct {
    double size;
    double seen;       /* by the replays */
    double rare_share; /* of the meetings, with members that are hardly ever met again */
} SizeEstimate;

/* Whether each page holds one line: far fewer lines shared a page than chance would have put together in this range. */
bool working_set_is_one_for_each(const WorkingSet *lines, const WorkingSet *pages, double range_pages);

/* `most` is the size of the range that its members lie in. */
SizeEstimate working_set_estimate(const WorkingSet *working_set, double most);
