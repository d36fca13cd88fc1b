#include "base/reals.h"

#include <stdlib.h>

GArray *reals_create(void) {
    return g_array_new(false, true, sizeof(double));
}

void reals_add(GArray *reals, double value) {
    g_array_append_val(reals, value);
}

static int rising(const void *a, const void *b) {
    return larger_first(*(const double *)b, *(const double *)a);
}

void sort_values(double *values, size_t count) {
    if (count) qsort(values, count, sizeof *values, rising);
}

double quantile(const double *values, size_t count, double share) {
    g_autofree double *known = g_new(double, count);
    size_t known_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) known[known_count++] = values[i];
    if (known_count == 0) return NAN;
    sort_values(known, known_count);
    const double place = share * (known_count - 1);
    const double below = known[(size_t)floor(place)], above = known[(size_t)ceil(place)];
    return below == above ? below : below + (above - below) * (place - floor(place));
}

double reals_quantile(const GArray *reals, double share) {
    return quantile(reals_values(reals), reals->len, share);
}

double median(const double *values, size_t count) {
    return quantile(values, count, 0.5);
}
