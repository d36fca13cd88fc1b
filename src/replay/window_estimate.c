#include "replay/window_estimate.h"

#include "metrics/spelling.h"

#define LEAST_COVERAGE 0.5
/* Standard errors, as shares. A window follows a stop, after which caches and predictors are cold. */
#define TIMING_ERROR 0.07
#define PTRACE_TIMING_ERROR 0.12 /* its stops are longer */
#define UNSEEN_ERROR 0.25        /* of the rate in the time that no verified window stands for */
#define MOST_ERROR 0.2

enum { FEWEST_VERIFIED = 8 };

static const char *const names[ESTIMATED_KINDS] = {"instructions", "branches", "loads", "stores", "cycles"};

void window_tally_add(WindowTally *tally, const Executed *executed, double seconds, double clock_hz, double weight) {
    const double counts[ESTIMATED_KINDS] = {executed->instructions, executed->branches, executed->loads,
                                            executed->stores, clock_hz * seconds};
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++) {
        tally->rates[kind] += weight * counts[kind] / seconds;
        tally->squared_rates[kind] += weight * pow(counts[kind] / seconds, 2);
    }
    tally->verified++;
    tally->weight += weight;
    tally->squared_weight += weight * weight;
    tally->calling_weight += executed->system_calls ? weight : 0;
}

static double coverage_of(const WindowTally *tally, double cpu_s) {
    const double tried = tally->weight + tally->missed_weight;
    return tally->weight / tried *
           fmin(1, 1.5 * tried / cpu_s); /* a third of the time may lie between windows that were taken */
}

/* The mean's, widened as Student's t is for so few. */
static double sampling_error(const WindowTally *tally, int kind) {
    const double mean = tally->rates[kind] / tally->weight,
                 freedom = fmax(pow(tally->weight, 2) / tally->squared_weight - 1, 1);
    const double variance = fmax(tally->squared_rates[kind] / tally->weight - mean * mean, 0);
    return mean > 0 ? sqrt(variance / freedom) / mean * (1 + 1.4 / freedom) : 0;
}

/* How much of the kernel's time lay within the windows is not known: page faults leave no mark in a replay. */
static double error_of(const WindowTally *tally, int kind, double user_s, double kernel_s) {
    const double timing = tally->by_stops ? PTRACE_TIMING_ERROR : TIMING_ERROR;
    const double unseen = UNSEEN_ERROR * (1 - coverage_of(tally, user_s)), kernel = kernel_s / (user_s + kernel_s) / 2;
    return hypot(hypot(sampling_error(tally, kind), timing), hypot(unseen, kernel));
}

static char *reason_for_none(const WindowTally *tally, double user_s, double kernel_s) {
    if (tally->obstacle) return g_strdup(tally->obstacle);
    if (tally->replayed < 2 * FEWEST_VERIFIED && tally->verified < FEWEST_VERIFIED)
        return g_strdup("too few windows could be taken for an estimate: the run was short, left no CPU spare, or "
                        "changed much memory; stat --simulate counts them");
    if (tally->verified < FEWEST_VERIFIED || !(coverage_of(tally, user_s) >= LEAST_COVERAGE))
        return g_strdup_printf(
            "only %d of %d replays arrived where the program did, too few for an estimate; stat --simulate counts them",
            tally->verified, tally->replayed);
    if (!(error_of(tally, ESTIMATED_INSTRUCTIONS, user_s, kernel_s) <= MOST_ERROR))
        return g_strdup("the program's pace is too uneven, or too much of its time is the kernel's, for an estimate; "
                        "stat --simulate counts them");
    return NULL;
}

static bool stands_for(const Count *count, int kind) {
    const Spelling spelling = spelling_of(count->name);
    return isnan(count->value) && *spelling.privilege != 'k' && g_str_equal(spelling.key, spelling_of(names[kind]).key);
}

/* It takes the place of the same event that could not be counted. */
static Count *add_count(Run *run, int kind, double value) {
    Count *count = schema_create(&count_schema);
    guint at = 0;
    while (at < run->counts->len && !stands_for(run->counts->pdata[at], kind)) at++;
    if (at < run->counts->len) g_ptr_array_remove_index(run->counts, at);
    g_ptr_array_insert(run->counts, (int)at, count);
    count->name = g_strdup(names[kind]);
    count->value = round(value);
    count->source = SOURCE_ESTIMATED;
    return count;
}

void window_estimate(const WindowTally *tally, double user_s, double kernel_s, Run *run) {
    char *reason = reason_for_none(tally, user_s, kernel_s);
    if (reason) {
        Count *none = add_count(run, ESTIMATED_INSTRUCTIONS, NAN);
        none->status = COUNT_NOT_SUPPORTED;
        none->reason = reason;
        return;
    }
    const double windows_s = user_s + kernel_s * tally->calling_weight / tally->weight;
    double values[ESTIMATED_KINDS];
    for (int kind = 0; kind < ESTIMATED_KINDS; kind++) {
        values[kind] = tally->rates[kind] / tally->weight * (kind == ESTIMATED_CYCLES ? user_s : windows_s);
        Count *count = add_count(run, kind, values[kind]);
        count->coverage = coverage_of(tally, user_s);
        count->variation = error_of(tally, kind, user_s, kernel_s);
    }
    g_ptr_array_remove(run->metrics, metric_find(run->metrics, "ipc"));
    Metric *ipc =
        metric_add(run->metrics, "ipc", values[ESTIMATED_INSTRUCTIONS] / values[ESTIMATED_CYCLES], SOURCE_ESTIMATED);
    ipc->coverage = coverage_of(tally, user_s);
}
