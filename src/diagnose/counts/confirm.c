/* Counts are of the whole program. So too few events refute a cause anywhere, while enough of them only support it.
 * The generic stall events play no part: some CPUs count a front end that waits for the back end as stalled itself. */
#include "diagnose/counts/confirm.h"

#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/counts/next_count.h"
#include "metrics/spelling.h"
#include "model/time_base.h"

#define LEAST_COVERAGE 0.1 /* of the run, for a scaled count to speak for all of it */
#define MARGIN 2.0         /* a price and a claim within this factor agree */
#define SLOWEST 3.0        /* times its usual cost: a far node, a busy memory system, a branch that resolves late */

typedef enum { BY_NOTHING_COUNTED, BY_BRANCHES, BY_LINES, BY_PAGES } Witness;

typedef struct {
    const char *cause;
    Witness witness;
    Confidence ceiling; /* that enough events can raise it to */
    bool partial;       /* it can happen without those events */
} Check;

static const Check checks[] = {
    {"branch-mispredict", BY_BRANCHES, CONFIDENCE_SHOWN},
    {"memory-latency", BY_LINES, CONFIDENCE_LIKELY},
    {"sparse-access", BY_LINES, CONFIDENCE_LIKELY},
    {"cache-conflict", BY_LINES, CONFIDENCE_LIKELY},
    /* Streaming stores go round the caches. */
    {"memory-bandwidth", BY_LINES, CONFIDENCE_POSSIBLE, .partial = true},
    /* A miss does not say where its line came from. */
    {"remote-memory", BY_LINES, CONFIDENCE_POSSIBLE},
    {"false-sharing", BY_LINES, CONFIDENCE_POSSIBLE},
    {"true-sharing", BY_LINES, CONFIDENCE_POSSIBLE},
    /* Only the misses of loads are counted. */
    {"tlb-miss", BY_PAGES, CONFIDENCE_LIKELY, .partial = true},
};

typedef struct {
    Run *run;
    const Costs *costs;
    double events[PENALTY_KINDS]; /* NAN where they were not counted */
    double instructions;
    double hz, cycles;   /* the cycles in the time that findings are shares of */
    double kernel_share; /* of that time, where the counts include the kernel's */
} Audit;

/* What the counted events can have cost, as shares of the time. */
typedef struct {
    PenaltyKind kind;
    double usual, most;
} Price;

/* Every program misses now and then, so a count of 0 comes from a counter that does not work. */
static double counted(const Run *run, CountMeaning meaning) {
    const Count *count = totals_count(run, meaning);
    return count && count->source <= SOURCE_SCALED && count->value > 0 && !(count->coverage < LEAST_COVERAGE)
               ? count->value
               : NAN;
}

static Audit audit_of(Run *run) {
    const Profile *profile = run->profile;
    const bool user_only = totals_of(run).user_only;
    const double counted_hz = counted(run, MEANS_CYCLES) / (profile->own_s + (user_only ? 0 : profile->kernel_s));
    Audit audit = {run, profile->costs, .instructions = counted(run, MEANS_INSTRUCTIONS)};
    audit.hz = !profile->focus && isfinite(counted_hz) ? counted_hz
               : profile->clock_hz > 0                 ? profile->clock_hz
                                                       : USUAL_HZ;
    audit.cycles = judged_seconds(run) * audit.hz;
    audit.kernel_share = user_only ? 0 : profile->kernel_s / judged_seconds(run);
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++) audit.events[kind] = counted(run, penalties[kind].meaning);
    return audit;
}

static Price price_of(const Audit *audit, Witness witness) {
    const Costs *costs = audit->costs;
    const PenaltyKind kind = witness == BY_BRANCHES ? PENALTY_BRANCH : witness == BY_PAGES ? PENALTY_DTLB : PENALTY_L1D;
    const double rate = audit->events[kind] / audit->cycles, dram = costs->dram_ns * audit->hz / 1e9;
    if (witness == BY_BRANCHES) return (Price){kind, rate * costs->mispredict, rate * costs->mispredict * SLOWEST};
    if (witness == BY_PAGES) return (Price){kind, rate * costs->page_walk, rate * dram * SLOWEST};
    /* A thread that wants a contended line may wait for every other thread to have had it. */
    const double queue = fmax(audit->run->profile->thread_count, 1) * costs->transfer_ns * audit->hz / 1e9;
    const double far_rate = fmax(audit->events[PENALTY_LLC], 0) / audit->cycles;
    return (Price){kind, rate * costs->l2 + far_rate * dram, rate * fmax(dram, queue) * SLOWEST};
}

static char *describe_count(const Audit *audit, PenaltyKind kind) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", format_rounded(audit->events[kind]).text, penalties[kind].noun);
    if (!isnan(audit->instructions))
        g_string_append_printf(text, " (%.1f in 1,000 instructions)", 1000 * audit->events[kind] / audit->instructions);
    return g_string_free(text, false);
}

static void note_dropped(const Audit *audit, const Finding *finding, const char *seen) {
    const Profile *profile = audit->run->profile;
    if (finding->share >= WORTH_NAMING)
        texts_add(profile->observations,
                  "%s: suggested by the traces, but ruled out by the counters, which show only %s.",
                  finding_title(finding), seen);
    FOR_EACH (Phase, phase, profile->phases)
        if (g_strcmp0(phase->cause, finding->cause) == 0) g_clear_pointer(&phase->cause, g_free);
}

static void cut_down(Finding *finding, double share) {
    FOR_EACH (Contribution, part, finding->places) part->share *= share / finding->share;
    finding->share = share;
    finding->gain_low = finding->gain_high = NAN;
}

/* Returns whether the finding stands. With a focus, the events may all have happened outside it. */
static bool weigh(const Audit *audit, const Check *check, Finding *finding) {
    const Price price = price_of(audit, check->witness);
    if (isnan(price.most)) return true;
    g_autofree char *seen = describe_count(audit, price.kind);
    if (price.most * MARGIN < finding->share) {
        if (!check->partial && price.most < WORTH_NAMING) {
            note_dropped(audit, finding, seen);
            return false;
        }
        texts_add(finding->evidence, "But the counters show only %s, which can cost at most %.0f%% of the time.", seen,
                  100 * price.most);
        if (!check->partial) cut_down(finding, price.most);
        finding->confidence = CONFIDENCE_POSSIBLE;
    } else if (price.usual * MARGIN >= finding->share && !audit->run->profile->focus) {
        texts_add(finding->evidence, "The counters show %s, enough to cost that much.", seen);
        if (finding->confidence < check->ceiling) {
            finding->confidence++;
            g_clear_pointer(&finding->settle, g_free);
        }
    }
    return true;
}

static void name_next_count(const Audit *audit, Finding *finding) {
    const char *options = next_count(audit->run->machine, finding->cause);
    if (!options) return;
    g_autofree char *earlier = finding->settle;
    finding->settle =
        g_strdup_printf("%s%s with `cpuwhy stat %s`.", earlier ?: "", earlier ? " Or count" : "count", options);
}

static const Check *check_for(const char *cause) {
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        if (g_str_equal(checks[i].cause, cause)) return &checks[i];
    return NULL;
}

static void weigh_findings(const Audit *audit) {
    GPtrArray *findings = audit->run->findings;
    for (guint i = findings->len; i--;) {
        Finding *finding = findings->pdata[i];
        const Check *check = check_for(finding->cause);
        if (check && !weigh(audit, check, finding))
            g_ptr_array_remove_index(findings, i);
        else if (finding->confidence == CONFIDENCE_POSSIBLE)
            name_next_count(audit, finding);
    }
}

/* The share that the findings put down to one kind of event, or with BY_NOTHING_COUNTED to anything. */
static double share_claimed(const Run *run, Witness witness) {
    double share = 0;
    FOR_EACH (const Finding, finding, run->findings) {
        const Check *check = check_for(finding->cause);
        if (!witness || (check && check->witness == witness)) share += fmax(finding->share, 0);
    }
    return share;
}

/* Only time in the program's own code that no finding has taken is left to explain, and the kernel's misses are not
 * the program's. Events that would cost little if they overlapped well are no cause. */
static void add_unexplained(const Audit *audit, Witness witness, PenaltyKind kind, double usual_cycles) {
    Run *run = audit->run;
    const double rate = audit->events[kind] / audit->cycles, explained = share_claimed(run, witness);
    const double least = rate * penalties[kind].least - explained - audit->kernel_share;
    if (!(least >= WORTH_NAMING / MARGIN) || (witness == BY_LINES && finding_find(run->findings, "cache-miss"))) return;
    const double working = fmax(audit->instructions / audit->costs->width / audit->cycles, 0);
    const double room =
        fmin(run->profile->own_s / judged_seconds(run) - working, 1 - share_claimed(run, BY_NOTHING_COUNTED));
    const double share = fmin(rate * usual_cycles - explained - audit->kernel_share, room);
    if (share < fmax(WORTH_NAMING, explained)) return;
    Finding *finding = candidate_add(run->findings, run, penalties[kind].cause, share,
                                     least >= WORTH_NAMING ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE);
    g_autofree char *seen = describe_count(audit, kind);
    texts_add(finding->evidence, "The counters show %s, at about %.0f cycles each. The traces do not show where%s.",
              seen, usual_cycles, explained > 0 ? " most of them are" : "");
    g_free(finding->settle);
    finding->settle = g_strdup_printf("`cpuwhy record -e %s` finds the lines.",
                                      spelling_of(totals_count(run, penalties[kind].meaning)->name).key);
}

void confirm_by_counters(Run *run) {
    if (!run->profile || !run->profile->costs || isnan(counted(run, MEANS_CYCLES)) || is_too_short(run)) return;
    const Audit audit = audit_of(run);
    weigh_findings(&audit);
    if (!run->profile->focus) {
        add_unexplained(&audit, BY_BRANCHES, PENALTY_BRANCH, audit.costs->mispredict);
        add_unexplained(&audit, BY_LINES, PENALTY_LLC, penalties[PENALTY_LLC].usual);
        add_unexplained(&audit, BY_LINES, PENALTY_L1D, penalties[PENALTY_L1D].usual);
    }
    candidates_rank(run->findings);
}
