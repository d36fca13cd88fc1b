#include "profile/population.h"

#include <string.h>

#define EPOCH_S 2.0

enum { MARK_BITS = 19, MAX_MARKS = 1 << (MARK_BITS - 2), MAX_MARKS_EACH = 16384, FEWEST_RECAPTURES = 3 };

void marks_init(Marks *marks) {
    *marks = (Marks){.tags = g_new0(uint32_t, 1 << MARK_BITS)};
}

void marks_deinit(Marks *marks) {
    g_free(marks->tags);
}

void marks_age(Marks *marks, double time_s) {
    if (marks->count && (marks->count >= MAX_MARKS || time_s > marks->epoch_s + EPOCH_S)) {
        memset(marks->tags, 0, sizeof *marks->tags << MARK_BITS);
        marks->count = 0;
        marks->epoch++;
    }
    if (!marks->count) marks->epoch_s = time_s;
}

void population_meet(Population *population, Marks *marks, uint32_t replay, uint64_t member, bool warm) {
    if (population->replay != replay) {
        if (population->epoch != marks->epoch) population->marked = 0;
        population->epoch = marks->epoch;
        population->replay = replay;
        population->marked_before = population->marked;
        population->in_replay = 0;
    }
    population->in_replay++;
    population->most_in_replay = MAX(population->most_in_replay, population->in_replay);
    if (!warm) return;
    const uint64_t hash = (member + (uintptr_t)population * 0x51ed27) * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t *mark = &marks->tags[hash >> (64 - MARK_BITS)];
    const uint32_t tag = hash >> 8 | 1;
    population->pairs += population->marked_before;
    population->recaptures += *mark == tag;
    if (*mark || population->marked >= MAX_MARKS_EACH) return;
    *mark = tag;
    population->marked++;
    marks->count++;
}

double population_size(const Population *population, double most) {
    const bool measured = population->recaptures >= FEWEST_RECAPTURES;
    const double estimate = measured ? population->pairs / population->recaptures : population->marked ? most : 0;
    return fmax(population->most_in_replay, fmin(estimate, most));
}
