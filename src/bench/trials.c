#include "bench/trials.h"

#include "arch/probes.h"
#include "base/reals.h"
#include "linux/clock.h"

struct Trials {
    GArray *ns, *cycles; /* double */
};

Spread spread_of(const double *values, size_t count) {
    return (Spread){quantile(values, count, 0), quantile(values, count, 0.1), quantile(values, count, 0.5),
                    quantile(values, count, 0.9), quantile(values, count, 1)};
}

Measured measured_cost(Spread spread, Source source) {
    return (Measured){spread.median, spread.low, spread.high, spread.least, source};
}

Measured measured_rate(const GArray *rates, Source source) {
    const Spread spread = spread_of(reals_values(rates), rates->len);
    return (Measured){spread.median, spread.low, spread.high, spread.most, source};
}

Measured timing_cycles(const Timing *timing) {
    Measured cycles = measured_cost(timing->cycles, SOURCE_ESTIMATED);
    cycles.best = timing->best_cycles;
    return cycles;
}

Trials *trials_create(void) {
    Trials *trials = g_new(Trials, 1);
    *trials = (Trials){reals_create(), reals_create()};
    return trials;
}

void trials_destroy(Trials *trials) {
    if (!trials) return;
    g_array_unref(trials->ns);
    g_array_unref(trials->cycles);
    g_free(trials);
}

void trials_add(Trials *trials, double ns, double clock_hz) {
    reals_add(trials->ns, ns);
    reals_add(trials->cycles, ns * 1e-9 * clock_hz);
}

double trials_take(Trials *trials, Trial trial, void *context) {
    const double clock_before = probe_clock_hz(), start = now_s();
    const double units = trial(context);
    const double ns = (now_s() - start) * 1e9 / units;
    trials_add(trials, ns, fmax(clock_before, probe_clock_hz())); /* an interrupt can only lower a reading */
    return ns;
}

Timing trials_timing(const Trials *trials) {
    const double *ns = reals_values(trials->ns), *cycles = reals_values(trials->cycles);
    const guint count = trials->ns->len;
    Timing timing = {spread_of(ns, count), spread_of(cycles, count), NAN, (int)count};
    for (guint i = 0; i < count; i++)
        if (ns[i] == timing.ns.least) timing.best_cycles = cycles[i];
    return timing;
}
