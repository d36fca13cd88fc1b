#include "bench/trials.h"

#include "arch/probes.h"
#include "linux/clock.h"

enum { FEWEST_TRIALS = 3 };

struct Trials {
    GArray *ns, *cycles; /* double */
};

static int rising(const void *a, const void *b) {
    return larger_first(*(const double *)b, *(const double *)a);
}

static double percentile(const GArray *sorted, double share) {
    if (sorted->len == 0) return NAN;
    const double *values = (const double *)sorted->data, place = share * (sorted->len - 1);
    const double below = values[(size_t)floor(place)], above = values[(size_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

Spread spread_of(const double *values, size_t count) {
    g_autoptr(GArray) sorted = g_array_sized_new(false, false, sizeof(double), count);
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) g_array_append_val(sorted, values[i]);
    g_array_sort(sorted, rising);
    return (Spread){percentile(sorted, 0), percentile(sorted, 0.1), percentile(sorted, 0.5), percentile(sorted, 0.9),
                    percentile(sorted, 1)};
}

Trials *trials_create(void) {
    Trials *trials = g_new(Trials, 1);
    *trials = (Trials){g_array_new(false, false, sizeof(double)), g_array_new(false, false, sizeof(double))};
    return trials;
}

void trials_destroy(Trials *trials) {
    if (!trials) return;
    g_array_unref(trials->ns);
    g_array_unref(trials->cycles);
    g_free(trials);
}

void trials_add(Trials *trials, double ns, double clock_hz) {
    const double cycles = ns * 1e-9 * clock_hz;
    g_array_append_val(trials->ns, ns);
    g_array_append_val(trials->cycles, cycles);
}

double trials_take(Trials *trials, Trial trial, void *context) {
    const double clock_before = probe_clock_hz(), start = now_s();
    const double units = trial(context);
    const double ns = (now_s() - start) * 1e9 / units;
    trials_add(trials, ns, fmax(clock_before, probe_clock_hz())); /* an interrupt can only lower a reading */
    return ns;
}

Timing trials_timing(const Trials *trials) {
    const double *ns = (const double *)trials->ns->data, *cycles = (const double *)trials->cycles->data;
    const guint count = trials->ns->len;
    Timing timing = {spread_of(ns, count), spread_of(cycles, count), NAN, (int)count};
    for (guint i = 0; i < count; i++)
        if (ns[i] == timing.ns.least) timing.best_cycles = cycles[i];
    return timing;
}

Timing trials_repeat(Trial trial, void *context, double seconds) {
    g_autoptr(Trials) trials = trials_create();
    trial(context);
    const double end = now_s() + seconds;
    while (trials->ns->len < FEWEST_TRIALS || now_s() < end) trials_take(trials, trial, context);
    return trials_timing(trials);
}
