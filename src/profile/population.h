/* Estimates how many lines or pages an instruction uses over the whole run, from the few that each replay meets. */
#pragma once

#include "profile/spot.h"

typedef struct {
    uint32_t *tags;
    uint32_t count, epoch;
    double epoch_s;
} Marks;

void marks_init(Marks *marks);
void marks_deinit(Marks *marks);

/* Call before each replay. Old marks are dropped from time to time, since programs move on to new data. */
void marks_age(Marks *marks, double time_s);

/* Notes a member the first time that a replay meets it. Those of a replay's warm-up only count towards its own total.
 */
void population_meet(Population *population, Marks *marks, uint32_t replay, uint64_t member, bool warm);

/* `most` is the size of the range that its members lie in. */
double population_size(const Population *population, double most);
