/* Steps are clustered by level, not cut at changes, so a run that alternates twenty times still has two phases. */
#include "metrics/phases.h"

#include "base/reals.h"

#define MIN_SEPARATION \
    5.0 /* standard deviations between levels; slicing an even drift gives 3.5, and plain noise less */
#define MIN_RELATIVE_GAP 0.2
#define MIN_GAP 0.15
#define MIN_SHARE 0.05
#define MIN_STRETCH 2.0 /* steps, on average: a single step may just straddle a change */

enum { ROUNDS = 20 };

typedef struct {
    double mean, sum;
    int steps, stretches;
} Level;

static int nearest_level(const Level *levels, int count, double value) {
    int nearest = 0;
    for (int i = 1; i < count; i++)
        if (fabs(value - levels[i].mean) < fabs(value - levels[nearest].mean)) nearest = i;
    return nearest;
}

/* One round of k-means. Returns the sum of squared distances. */
static double refine(Level *levels, int level_count, const double *values, size_t count) {
    double squares = 0;
    for (int i = 0; i < level_count; i++) levels[i] = (Level){levels[i].mean};
    for (size_t step = 0, previous = SIZE_MAX; step < count; step++) {
        if (isnan(values[step])) continue;
        const size_t nearest = nearest_level(levels, level_count, values[step]);
        levels[nearest].sum += values[step];
        levels[nearest].steps++;
        levels[nearest].stretches += nearest != previous;
        squares += pow(values[step] - levels[nearest].mean, 2);
        previous = nearest;
    }
    for (int i = 0; i < level_count; i++)
        if (levels[i].steps) levels[i].mean = levels[i].sum / levels[i].steps;
    return squares;
}

static bool find_levels(Level *levels, int level_count, const double *values, size_t count, const GArray *sorted) {
    const guint outliers = (guint)(sorted->len * MIN_SHARE / 2);
    const double low = reals_values(sorted)[outliers], high = reals_values(sorted)[sorted->len - 1 - outliers];
    for (int i = 0; i < level_count; i++) levels[i].mean = low + (high - low) * i / (level_count - 1);
    double squares = 0;
    for (int round = 0; round < ROUNDS; round++) squares = refine(levels, level_count, values, count);
    const double least_gap = fmax(MIN_GAP, MIN_SEPARATION * sqrt(squares / sorted->len));
    for (int i = 0; i < level_count; i++) {
        if (levels[i].steps < MIN_SHARE * sorted->len || levels[i].steps < MIN_STRETCH * levels[i].stretches)
            return false;
        if (i && levels[i].mean - levels[i - 1].mean < fmax(least_gap, MIN_RELATIVE_GAP * levels[i].mean)) return false;
    }
    return true;
}

static char *letters_for(const Level *levels, int level_count, const double *values, size_t count) {
    char *letters = g_strnfill(count, '.'), of_level[MAX_PHASES] = {0}, next = 'A';
    for (size_t step = 0; step < count; step++) {
        if (isnan(values[step])) continue;
        char *letter = &of_level[nearest_level(levels, level_count, values[step])];
        if (!*letter) *letter = next++;
        letters[step] = *letter;
    }
    return letters;
}

char *phases_find(const double *values, size_t count) {
    g_autoptr(GArray) sorted = reals_create();
    for (size_t step = 0; step < count; step++)
        if (!isnan(values[step])) reals_add(sorted, values[step]);
    sort_values(reals_values(sorted), sorted->len);
    Level levels[MAX_PHASES];
    for (int level_count = MAX_PHASES; sorted->len && level_count > 1; level_count--)
        if (find_levels(levels, level_count, values, count, sorted))
            return letters_for(levels, level_count, values, count);
    return NULL;
}
