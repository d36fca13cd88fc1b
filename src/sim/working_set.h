/* Estimates how many lines or pages an instruction uses over the whole run, from the few that each replay meets. This
 * is Chao's estimator of unseen species: if f1 members were met by one replay and f2 by two, about f1^2 / 2 f2 were met
 * by none. Unlike a count of collisions it is not misled by a few hot members, such as the top of a tree. */
#pragma once

#include "sim/instruction_stats.h"

typedef struct {
    GHashTable *meetings; /* how many replays met each member of each population */
    uint32_t epoch;
    double epoch_s;
} Marks;

void marks_init(Marks *marks);
void marks_deinit(Marks *marks);

/* Call before each replay. Old marks are dropped from time to time, since programs move on to new data. */
void marks_age(Marks *marks, double time_s);

/* Notes a member the first time that a replay meets it. Those of a replay's warm-up only count towards its own total.
 */
void population_meet(Population *population, Marks *marks, uint32_t replay, uint64_t member, bool warm);

typedef struct {
    double size;
    double seen;       /* by the replays */
    double rare_share; /* of the meetings, with members that are hardly ever met again */
} Census;

/* Whether each page holds one line: far fewer lines shared a page than chance would have put together in this range. */
bool population_is_one_for_each(const Population *lines, const Population *pages, double range_pages);

/* `most` is the size of the range that its members lie in. */
Census population_census(const Population *population, double most);
