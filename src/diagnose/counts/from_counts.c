/* Each counted event is priced in cycles. What the prices leave of a stall is put to the causes that no count excludes.
 */
#include "diagnose/counts/from_counts.h"

#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/counts/other_events.h"
#include "diagnose/counts/topdown.h"
#include "model/time_base.h"

#define UNSTALLED_IPC 4.0 /* what is left below this is all that misses can have cost */
#define LOW_IPC 0.7
#define MOST_CITED 3
#define LARGE_STALL (1.0 / 3) /* healthy code has a back-end share below this */

/* The share of the elapsed time that is spent on a CPU. */
static double running_share(const Totals *totals) {
    const bool idle = isnan(totals->cpu_s) && !totals->system_wide && totals->cycles < SLOWEST_HZ * totals->elapsed_s;
    return idle ? totals->cycles / USUAL_HZ / totals->elapsed_s : fmin(1, totals->cpu_s / totals->elapsed_s);
}

/* The share of it that the counters saw. */
static double counted_share(const Totals *totals) {
    return running_share(totals) * fmin(1, totals_counted_s(totals) / totals->cpu_s);
}

/* With no CPU time to go by, the cycles may still be too few for any CPU to have run throughout. */
static void find_too_few_cycles(Run *run, const Totals *totals) {
    const double away = 1 - totals->cycles / totals->elapsed_s / SLOWEST_HZ;
    if (!isnan(totals->cpu_s) || totals->system_wide || !(away >= 2 * WORTH_NAMING)) return;
    g_autofree char *seen =
        g_strdup_printf("Its %s cycles%s are far too few to fill %s.", format_rounded(totals->cycles).text,
                        totals->user_only ? " in user space" : "", format_seconds(totals->elapsed_s).text);
    candidates_add(run->findings, run, (const char *[]){"waiting", totals->user_only ? "syscalls" : NULL, NULL},
                   1 - totals->cycles / totals->elapsed_s / USUAL_HZ, seen);
}

static void find_waiting(Run *run, const Totals *totals) {
    find_too_few_cycles(run, totals);
    const double away = 1 - running_share(totals);
    if (isnan(totals->cpu_s) || away < 2 * WORTH_NAMING) return;
    g_autofree char *seen = g_strdup_printf("It was on a CPU for %s of the %s.", format_seconds(totals->cpu_s).text,
                                            format_seconds(totals->elapsed_s).text);
    /* Losing four fifths of the time to other tasks takes an overload that is rare. */
    if (away > 0.8)
        texts_add(candidate_add(run->findings, run, "waiting", away, CONFIDENCE_LIKELY)->evidence, "%s", seen);
    else
        candidates_add(run->findings, run, (const char *[]){"waiting", "cpu-starved", NULL}, away, seen);
}

static void find_kernel_time(Run *run, const Totals *totals) {
    const double faults = totals->events[PENALTY_PAGE_FAULT];
    const double faults_s = faults * penalties[PENALTY_PAGE_FAULT].usual / USUAL_HZ;
    const double per_second = running_share(totals) / totals->cpu_s, share = totals->kernel_s * per_second;
    if (isnan(share) && faults_s * per_second >= WORTH_NAMING)
        texts_add(
            candidate_add(run->findings, run, "page-faults", faults_s * per_second, CONFIDENCE_POSSIBLE)->evidence,
            "%s page faults, at a microsecond or so each.", format_rounded(faults).text);
    if (!(share >= WORTH_NAMING)) return;
    g_autofree char *seen = g_strdup_printf("%s of its %s of CPU time is in the kernel",
                                            format_seconds(totals->kernel_s).text, format_seconds(totals->cpu_s).text);
    if (faults_s >= 0.3 * totals->kernel_s) {
        texts_add(candidate_add(run->findings, run, "page-faults", share, CONFIDENCE_LIKELY)->evidence,
                  "%s, which is %s for each of %s page faults.", seen, format_seconds(totals->kernel_s / faults).text,
                  format_rounded(faults).text);
        return;
    }
    const bool parallel = totals_parallel(totals);
    Finding *calls = candidate_add(run->findings, run, "syscalls", share,
                                   isnan(faults) || parallel ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY);
    texts_add(calls->evidence, "%s%s.", seen, isnan(faults) ? "" : ", and its page faults are too few for that");
    if (isnan(faults)) candidates_add(run->findings, run, (const char *[]){"page-faults", NULL}, share, NULL);
    if (parallel) candidates_add(run->findings, run, (const char *[]){"lock-contention", NULL}, share, NULL);
}

/* Several events may speak for one cause, and the dearest stands. */
static Finding *offer(Run *run, const char *cause, double share, Confidence confidence) {
    Finding *finding = finding_find(run->findings, cause);
    if (!(share >= WORTH_NAMING)) return NULL;
    if (!finding) return candidate_add(run->findings, run, cause, share, confidence);
    finding->share = fmax(finding->share, share);
    finding->confidence = MAX(finding->confidence, confidence);
    return finding;
}

/* With no count of cycles, they are those of one CPU at the usual clock, unless the events are too many for that. */
static void price(Run *run, const Totals *totals, const Penalty *penalty, double events) {
    const double seconds = isnan(totals->cpu_s) && !totals->system_wide ? totals->elapsed_s : totals->cpu_s;
    const double cycles = isnan(totals->cycles) ? seconds * USUAL_HZ : totals->cycles, each = events / cycles;
    const double stalled = fmin(1, 1 - totals->instructions / cycles / UNSTALLED_IPC);
    const bool guessed = isnan(totals->cycles) && isnan(totals->cpu_s), sure = !guessed && !penalty->rival;
    if (isnan(each)) return;
    Finding *finding = offer(run, penalty->cause, fmin(each * penalty->usual, stalled) * counted_share(totals),
                             sure && each * penalty->least >= WORTH_NAMING ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE);
    if (!finding || finding->evidence->len >= MOST_CITED) return;
    const Formatted count = format_rounded(events);
    if (penalty->most <= 1 && each <= 1)
        texts_add(finding->evidence, "%s is %.0f%% of the cycles%s.", penalty->noun, 100 * each,
                  isnan(totals->cycles) ? " at 3 GHz" : "");
    else if (each > 1)
        texts_add(finding->evidence, "%s %s in %s.", count.text, penalty->noun,
                  isnan(seconds) ? "all" : format_seconds(seconds).text);
    else
        texts_add(finding->evidence, "%s %s: one in every %s cycles%s, and each costs about %s.", count.text,
                  penalty->noun, format_rounded(1 / each).text,
                  !isnan(totals->cycles) ? ""
                  : guessed              ? " of one CPU at 3 GHz"
                                         : " at 3 GHz",
                  format_rounded(penalty->usual).text);
    if (penalty->rival)
        candidates_add(run->findings, run, (const char *[]){penalty->rival, NULL}, finding->share, NULL);
}

static void price_misses(Run *run, const Totals *totals) {
    for (PenaltyKind kind = 0; kind < PENALTY_PAGE_FAULT; kind++)
        price(run, totals, &penalties[kind], totals->events[kind]);
    g_autoptr(GPtrArray) others = other_events(totals);
    FOR_EACH (const OtherEvent, event, others) {
        const Penalty *penalty = &event->penalty;
        /* Misses that were counted at a farther level say more than those of a nearer one. */
        const bool outranked = g_strcmp0(penalty->cause, "cache-miss") == 0 && penalty->usual > 1 &&
                               !isnan(totals->events[PENALTY_LLC]) && penalty->usual < penalties[PENALTY_LLC].usual;
        if (penalty->usual > 0 && penalty->paid == PAID_IN_IPC && !outranked) price(run, totals, penalty, event->value);
    }
}

static void read_topdown(Run *run, const Totals *totals) {
    for (const TopdownNode *node = topdown_nodes; node->metric; node++) {
        const double share = topdown_share(totals, node);
        if (!(share >= node->high) || topdown_is_refined(run->findings, node)) continue;
        /* After each mispredict the front end starts again from nothing. */
        const bool echo = g_str_equal(node->cause, "frontend") && finding_find(run->findings, "branch-mispredict");
        Finding *finding =
            offer(run, node->cause, share * counted_share(totals), echo ? CONFIDENCE_POSSIBLE : node->confidence);
        if (finding)
            texts_add(finding->evidence, "Top-down puts %.0f%% of the core's time under %s.",
                      100 * totals_metric(totals, node->metric), node->metric);
    }
}

static char *describe_stall(const Totals *totals) {
    GString *text = g_string_new(NULL);
    const double backend = totals_backend_share(totals), misses = totals->events[PENALTY_L1D];
    if (backend >= LARGE_STALL)
        g_string_printf(text, "The back end holds the core up for %.0f%% of the time", 100 * backend);
    else
        g_string_printf(text, "IPC is only %.2f", totals->ipc);
    const double memory = totals_metric(totals, "memory_bound");
    if (backend >= LARGE_STALL && !isnan(memory))
        g_string_append_printf(text, ", and loads and stores for %.0f%%", 100 * memory);
    if (!isnan(misses)) g_string_append_printf(text, ", with just %s L1d misses", format_rounded(misses).text);
    g_string_append(text, ". These counts cannot tell which of the following it waits for.");
    return g_string_free(text, false);
}

static void list_candidates(Run *run, const Totals *totals, guint first_priced) {
    const double ipc = totals->ipc;
    /* Idle CPUs have a low IPC for no fault of any program. */
    const double stall = fmax(totals_backend_share(totals), ipc < LOW_IPC && !totals->system_wide ? 1 - ipc / 2 : NAN);
    double share = stall * counted_share(totals);
    if (!(share >= LARGE_STALL)) return;
    for (guint i = first_priced; i < run->findings->len; i++)
        share -= fmax(((Finding *)run->findings->pdata[i])->share, 0);
    if (share < stall * counted_share(totals) / 2) return;
    /* Few misses still fill the time if each waits alone for memory. */
    bool may_miss = false;
    for (PenaltyKind kind = PENALTY_LLC; kind <= PENALTY_L1D; kind++)
        may_miss |= totals->events[kind] * penalties[kind].most >= stall * totals->cycles;
    Totals open = *totals;
    if (may_miss) open.events[PENALTY_L1D] = NAN;
    const char *causes[7];
    candidates_for_stall(&open, causes, G_N_ELEMENTS(causes));
    g_autofree char *seen = describe_stall(&open);
    candidates_add(run->findings, run, causes, share, seen);
}

void diagnose_from_counts(Run *run) {
    g_ptr_array_set_size(run->findings, 0);
    const Totals totals = totals_of(run);
    if (fmax(totals.elapsed_s, totals.cpu_s) < SHORTEST_RUN_S && isnan(totals.variation)) {
        const char *warning = "A run under 100 ms is too short to judge: much of it is the program's start.";
        if (!g_ptr_array_find_with_equal_func(run->warnings, warning, g_str_equal, NULL))
            texts_add(run->warnings, "%s", warning);
        return;
    }
    find_waiting(run, &totals);
    find_kernel_time(run, &totals);
    const guint first_priced = run->findings->len;
    price_misses(run, &totals);
    read_topdown(run, &totals);
    list_candidates(run, &totals, first_priced);
    candidates_rank(run->findings);
}
