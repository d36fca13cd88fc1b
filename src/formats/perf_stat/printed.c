#include "formats/perf_stat/printed.h"

#include "metrics/metrics.h"
#include "metrics/spelling.h"

#include <string.h>

enum { MAX_METRICS = 256 };
#define SHARE_SLACK 0.02 /* rounding and multiplexing push a true share this far out of range */
#define TOO_ROUNDED 0.05 /* a time worked out from fewer digits than this error allows is not given */

typedef struct {
    char *name;
    char *event; /* that it was printed beside, or NULL */
    bool is_share;
    double sum, divisor; /* its value is their ratio */
    double weight;       /* the share of the run that the event was counted in, summed over its rows */
    double error;        /* from rounding, summed as `divisor` is */
    int64_t rows;
    double impossible; /* a share outside 0 to 1, or NAN */
} Printed;

struct PrintedMetrics {
    GPtrArray *all;
    GHashTable *by_name, *by_event;
};

static void free_one(void *item) {
    Printed *one = item;
    g_free(one->name);
    g_free(one->event);
    g_free(one);
}

PrintedMetrics *printed_create(void) {
    PrintedMetrics *printed = g_new(PrintedMetrics, 1);
    *printed = (PrintedMetrics){g_ptr_array_new_with_free_func(free_one), g_hash_table_new(g_str_hash, g_str_equal),
                                g_hash_table_new(g_str_hash, g_str_equal)};
    return printed;
}

void printed_destroy(PrintedMetrics *printed) {
    g_hash_table_unref(printed->by_name);
    g_hash_table_unref(printed->by_event);
    g_ptr_array_unref(printed->all);
    g_free(printed);
}

/* NULL when there are too many. */
static Printed *entry_for(PrintedMetrics *printed, const char *name, const char *event) {
    GHashTable *index = event ? printed->by_event : printed->by_name;
    Printed *one = g_hash_table_lookup(index, event ?: name);
    if (one || g_hash_table_size(index) >= MAX_METRICS) return one && g_str_equal(one->name, name) ? one : NULL;
    g_ptr_array_add(printed->all, one = g_new(Printed, 1));
    *one = (Printed){g_strdup(name), g_strdup(event), .impossible = NAN};
    g_hash_table_insert(index, one->event ?: one->name, one);
    return one;
}

static void add(Printed *one, double amount, double divisor, double error, double weight) {
    one->sum += amount;
    one->divisor += divisor;
    one->error += divisor * error;
    one->weight += weight;
    one->rows++;
}

void printed_add_share(PrintedMetrics *printed, const char *name, double value) {
    Printed *one = entry_for(printed, name, NULL);
    if (!one) return;
    one->is_share = true;
    if (value < -SHARE_SLACK || value > 1 + SHARE_SLACK) one->impossible = value;
    add(one, CLAMP(value, 0, 1), 1, 0, 0);
}

void printed_add_figure(PrintedMetrics *printed, Figure figure) {
    Printed *one =
        figure.value > 0 && !g_str_equal(figure.name, FIGURE_RATE) ? entry_for(printed, figure.name, NULL) : NULL;
    if (one) add(one, figure.value, 1, figure.error, 0);
}

void printed_add_beside(PrintedMetrics *printed, const Row *row) {
    const double amount = fmax(row->value.with[MARK_POINT], row->value.with[MARK_COMMA]);
    Printed *one = amount > 0 ? entry_for(printed, row->figure.name, row->event) : NULL;
    if (one) add(one, amount, amount / row->figure.value, row->figure.error, fmin(row->running, 1));
}

bool printed_holds(const PrintedMetrics *printed, const char *name) {
    return g_hash_table_contains(printed->by_name, name);
}

bool printed_has_shares(const PrintedMetrics *printed) {
    FOR_EACH (const Printed, one, printed->all)
        if (one->is_share) return true;
    return false;
}

static void export_shares(const PrintedMetrics *printed, Run *run) {
    FOR_EACH (const Printed, share, printed->all) {
        if (isnan(share->impossible)) continue;
        texts_add(run->warnings,
                  "The top-down shares are left out: %s is %.0f%%, which no share can be. perf's formula does not fit "
                  "this CPU or its SMT setting.",
                  share->name, 100 * share->impossible);
        return;
    }
    FOR_EACH (const Printed, share, printed->all)
        if (share->is_share)
            metric_add(run->metrics, share->name, share->sum / share->divisor, SOURCE_IMPORTED)->unit =
                g_strdup("share");
}

static double error_of(const Printed *one) {
    return one->error / one->divisor;
}

/* Of several privilege levels or kinds of core, the one that saw the most. Of rates, the one with the most digits. */
static const Printed *principal(const PrintedMetrics *printed, const char *name) {
    const Printed *best = NULL;
    FOR_EACH (const Printed, one, printed->all) {
        if (one->is_share || !g_str_equal(one->name, name)) continue;
        const bool better = !best || (g_str_equal(name, FIGURE_RATE)
                                          ? error_of(one) < error_of(best)
                                          : one->sum * one->weight / one->rows > best->sum * best->weight / best->rows);
        if (better) best = one;
    }
    return best;
}

/* A clock that is broken down has a row for each CPU or thread, and each is over the same elapsed time. */
static double value_of(const Printed *one, int64_t intervals) {
    const bool adds_up = one->event && g_str_equal(one->name, "cpus_used");
    return one->sum / one->divisor * (adds_up ? fmax(1, (double)one->rows / (double)intervals) : 1);
}

static const Count *clock_of(const Run *run) {
    FOR_EACH (const Count, count, run->counts)
        if (event_is_clock(count->name) && count->value > 0) return count;
    return NULL;
}

/* The seconds that perf divided by for its clock and its rates. */
static double implied_cpu_s(const PrintedMetrics *printed) {
    const Printed *clock = principal(printed, "clock_ghz"), *rate = principal(printed, FIGURE_RATE);
    if (clock && clock->event && g_str_equal(spelling_of(clock->event).key, "cycles") && error_of(clock) < TOO_ROUNDED)
        return clock->divisor / 1e9;
    return rate && error_of(rate) < TOO_ROUNDED / 5 ? rate->divisor : NAN;
}

static void export_elapsed(const PrintedMetrics *printed, int64_t intervals, Run *run) {
    const Printed *used = principal(printed, "cpus_used");
    const Count *clock = clock_of(run);
    if (!isnan(run->elapsed_s) || !used || !clock || error_of(used) > TOO_ROUNDED) return;
    run->elapsed_s = clock->value / 1000 / value_of(used, intervals);
    texts_add(run->warnings, "The text has no elapsed time, so it is worked out from %s and the CPUs utilized.",
              clock->name);
}

static void export_figure(Run *run, const char *name, double value) {
    const MetricDefinition *definition = metric_definition(name);
    if (definition && isfinite(value) && !metric_find(run->metrics, name))
        metric_add(run->metrics, name, value, SOURCE_IMPORTED)->unit = g_strdup(definition->unit);
}

void printed_export(const PrintedMetrics *printed, int64_t intervals, bool doubtful_rates, Run *run) {
    export_shares(printed, run);
    export_elapsed(printed, intervals, run);
    const double cpu_s = implied_cpu_s(printed);
    const bool over_elapsed = doubtful_rates && !(fabs(cpu_s / run->elapsed_s - 1) > 1e-3);
    FOR_EACH (const Printed, one, printed->all)
        if (one == principal(printed, one->name) && !(over_elapsed && g_str_equal(one->name, "clock_ghz")))
            export_figure(run, one->name, value_of(one, intervals));
    if (over_elapsed || clock_of(run)) return;
    const Count *cycles = count_meaning(run->counts, MEANS_CYCLES);
    export_figure(run, "cpus_used", cpu_s / run->elapsed_s);
    if (cycles && !*spelling_of(cycles->name).core_type) export_figure(run, "clock_ghz", cycles->value / cpu_s / 1e9);
}
