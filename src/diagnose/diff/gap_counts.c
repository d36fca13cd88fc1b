/* Explains a gap by the counts that changed enough to pay for it, and then by what no count excludes. */
#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/diff/gap.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_NOISE 0.1 /* counts of misses differ this much between two runs of one program */
#define SAME_WORK 0.06  /* and instruction counts this much, when they are multiplexed */
#define UNEXPLAINED 0.3 /* of the gap: worth a list of candidates */

static double gap_cycles(const Gap *gap) {
    const Totals *slow = gap->slow;
    const double seconds = isnan(slow->cpu_s) ? slow->elapsed_s : slow->cpu_s;
    const double cycles = isnan(seconds) ? slow->cycles : seconds * totals_hz(slow);
    /* The gap is in elapsed time, of which each running CPU supplies its own cycles. */
    const double running = fmin(1, slow->cpu_s / slow->elapsed_s);
    return cycles / running * (1 - gap->fast_time / gap->slow_time);
}

/* More work brings more misses with it, and those are not the cause. */
static double extra_events(const Gap *gap, PenaltyKind kind) {
    const double work = gap->slow->instructions / gap->fast->instructions;
    const bool scales = kind < PENALTY_PAGE_FAULT && !isnan(work);
    const double expected = gap->fast->events[kind] * (scales ? work : 1), extra = gap->slow->events[kind] - expected;
    return extra > COUNT_NOISE * expected ? extra : 0;
}

static Finding *blame(const Gap *gap, const char *cause, double share, Confidence confidence) {
    Finding *finding = finding_find(gap->result->findings, cause);
    if (finding) return finding;
    share = fmin(share, gap_left(gap));
    return share >= WORTH_NAMING ? candidate_add(gap->result->findings, gap->slow->run, cause, share, confidence)
                                 : NULL;
}

/* What the extra events of one kind cost, as shares of the gap. */
typedef struct {
    PenaltyKind kind;
    double usual, most;
    double room;    /* the share of the factor that they act through */
    double to_fill; /* the cycles that each would have to cost to fill that */
} Bill;

static Bill bill_for(const Gap *gap, PenaltyKind kind) {
    const double room = fmax(0, gap->shares[kind < PENALTY_PAGE_FAULT ? ASPECT_CPI : ASPECT_KERNEL]);
    const double each = fmax(0, extra_events(gap, kind) / gap_cycles(gap));
    return (Bill){kind, each * penalties[kind].usual, fmin(each * penalties[kind].most, room), room, room / each};
}

static int dearest_first(const void *a, const void *b) {
    return larger_first(((const Bill *)a)->usual, ((const Bill *)b)->usual);
}

static void note_difference(const Gap *gap, const Bill *bill) {
    const double a = gap->a->events[bill->kind], b = gap->b->events[bill->kind];
    if (isnan(a + b) || (a == b && !gap->shown)) return;
    Difference *difference =
        gap_add_difference(gap, penalties[bill->kind].noun, format_rounded(a).text, format_rounded(b).text);
    if (!gap->shown) return;
    difference->share = fmin(bill->most, 1);
    if (bill->most < WORTH_NAMING) difference->bearing = BEARING_RULED_OUT;
    if (bill->most >= UNEXPLAINED) difference->bearing = BEARING_FITS;
    if (extra_events(gap, bill->kind) == 0)
        difference->reason = g_strdup_printf("%s has no more for its work", gap_side(gap, gap->slow));
    else
        difference->reason = g_strdup_printf("could pay for up to %.0f%% of the gap", fmax(1, 100 * difference->share));
}

static void cite(const Gap *gap, const Bill *bill, Finding *finding) {
    const Penalty *penalty = &penalties[bill->kind];
    texts_add(finding->evidence,
              "%s has %s %s against %s. The extra ones would fill the gap at %s cycles each, and usually cost %s.",
              gap_side(gap, gap->slow), format_rounded(gap->slow->events[bill->kind]).text, penalty->noun,
              format_rounded(gap->fast->events[bill->kind]).text, format_rounded(bill->to_fill).text,
              format_rounded(penalty->usual).text);
}

static void charge_usual(const Gap *gap, const Bill *bill) {
    const double share = fmin(bill->usual, bill->room);
    const char *cause = penalties[bill->kind].cause;
    if (share < WORTH_NAMING) return;
    Finding *finding = blame(gap, cause, share, share >= bill->room / 3 ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE);
    /* Another cause has taken the gap, and this one could have too. */
    if (!finding && share >= UNEXPLAINED && !gap_was_examined(gap->slow))
        finding = candidate_add(gap->result->findings, gap->slow->run, cause, -share, CONFIDENCE_POSSIBLE);
    if (finding) cite(gap, bill, finding);
}

/* Up to the top of its price an event takes what is still unexplained, if it can cover most of that. */
static void charge_most(const Gap *gap, const Bill *bill) {
    Finding *finding = finding_find(gap->result->findings, penalties[bill->kind].cause);
    if (finding && finding->share > 0) {
        finding->share = fmax(finding->share, fmin(bill->most, finding->share + gap_left(gap)));
    } else if (!finding && bill->most >= fmax(UNEXPLAINED, gap_left(gap) / 2)) {
        finding = blame(gap, penalties[bill->kind].cause, bill->most, CONFIDENCE_POSSIBLE);
        if (finding) cite(gap, bill, finding);
    }
}

/* To the counters, a line that moves between cores is one more miss. It never goes to memory, though. */
static void candidate_sharing(const Gap *gap) {
    Finding *misses = finding_find(gap->result->findings, "cache-miss");
    if (!misses || !totals_parallel(gap->slow) || bill_for(gap, PENALTY_LLC).usual >= UNEXPLAINED) return;
    misses->confidence = CONFIDENCE_POSSIBLE;
    candidates_add(gap->result->findings, gap->slow->run, (const char *[]){"false-sharing", "true-sharing", NULL},
                   fabs(misses->share),
                   "Several threads run at once, so the misses may be of lines that move between cores.");
}

static void blame_topdown(const Gap *gap) {
    static const struct {
        const char *metric, *cause;
        Confidence confidence;
    } nodes[] = {{"bad_speculation", "branch-mispredict", CONFIDENCE_LIKELY},
                 {"memory_bound", "cache-miss", CONFIDENCE_POSSIBLE},
                 {"frontend_bound", "frontend", CONFIDENCE_POSSIBLE}};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        const double slow = totals_metric(gap->slow, nodes[i].metric), fast = totals_metric(gap->fast, nodes[i].metric);
        if (!(slow - fast >= WORTH_NAMING)) continue;
        const double share = (slow * gap->slow_time - fast * gap->fast_time) / (gap->slow_time - gap->fast_time);
        Finding *finding = blame(gap, nodes[i].cause, fmin(share, gap->shares[ASPECT_CPI]), nodes[i].confidence);
        if (finding)
            texts_add(finding->evidence, "Top-down puts %.0f%% of %s's slots under %s, against %.0f%%.", 100 * slow,
                      gap_side(gap, gap->slow), nodes[i].metric, 100 * fast);
    }
}

static bool is_named(const Gap *gap, const char *const *causes) {
    for (; *causes; causes++)
        if (finding_find(gap->result->findings, *causes)) return true;
    return false;
}

static void blame_kernel(const Gap *gap) {
    if (!gap->isolated[ASPECT_KERNEL] ||
        is_named(gap, (const char *[]){"page-faults", "syscalls", "lock-contention", NULL}))
        return;
    const bool sure =
        !isnan(gap->a->events[PENALTY_PAGE_FAULT] + gap->b->events[PENALTY_PAGE_FAULT]) && !totals_parallel(gap->slow);
    const double share = gap->shares[ASPECT_KERNEL];
    Finding *finding = blame(gap, "syscalls", share, sure ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE);
    if (!finding) return;
    texts_add(finding->evidence, "%s spends %s in the kernel against %s.", gap_side(gap, gap->slow),
              format_seconds(gap->slow->kernel_s).text, format_seconds(gap->fast->kernel_s).text);
    const char *rival = totals_parallel(gap->slow) ? "lock-contention" : "page-faults";
    if (!sure)
        candidates_add(gap->result->findings, gap->slow->run, (const char *[]){rival, NULL}, finding->share, NULL);
}

static void blame_factors(const Gap *gap) {
    const char *slow = gap_side(gap, gap->slow);
    Finding *finding;
    const bool clock_moved = totals_hz(gap->fast) > 1.03 * totals_hz(gap->slow);
    /* Cycles in user space over all of the CPU time only look like a clock. */
    const bool true_clock = !gap->slow->user_only || gap->isolated[ASPECT_KERNEL];
    if (gap->isolated[ASPECT_CLOCK] && clock_moved &&
        (finding =
             blame(gap, "frequency", gap->shares[ASPECT_CLOCK], true_clock ? CONFIDENCE_SHOWN : CONFIDENCE_POSSIBLE)))
        texts_add(finding->evidence, "%s ran at %.2f GHz against %.2f GHz.", slow, totals_hz(gap->slow) / 1e9,
                  totals_hz(gap->fast) / 1e9);
    if (gap->isolated[ASPECT_WORK] &&
        (finding = blame(gap, "more-instructions", gap->shares[ASPECT_WORK], CONFIDENCE_SHOWN)))
        texts_add(finding->evidence, "%s retires %s instructions against %s.", slow,
                  format_rounded(gap->slow->instructions).text, format_rounded(gap->fast->instructions).text);
}

void explain_by_counts(const Gap *gap) {
    Bill bills[PENALTY_KINDS];
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++) bills[kind] = bill_for(gap, kind);
    qsort(bills, PENALTY_KINDS, sizeof *bills, dearest_first);
    for (int i = 0; i < PENALTY_KINDS; i++) note_difference(gap, &bills[i]);
    if (!gap->shown) return;
    for (int i = 0; i < PENALTY_KINDS; i++) charge_usual(gap, &bills[i]);
    blame_topdown(gap);
    blame_kernel(gap);
    blame_factors(gap);
    for (int i = 0; i < PENALTY_KINDS; i++) charge_most(gap, &bills[i]);
    candidate_sharing(gap);
}

static void list_absences(const Gap *gap) {
    const double waiting = gap->shares[ASPECT_WAITING], parallelism = gap->shares[ASPECT_PARALLELISM];
    const double share = fmin(fmax(waiting, 0) + fmax(parallelism, 0), gap_left(gap));
    if (!gap->isolated[ASPECT_WAITING] || share < UNEXPLAINED) return;
    g_autofree char *seen =
        g_strdup_printf("%s keeps %.2f CPUs busy against %.2f.", gap_side(gap, gap->slow),
                        gap->slow->cpu_s / gap->slow->elapsed_s, gap->fast->cpu_s / gap->fast->elapsed_s);
    candidates_add(gap->result->findings, gap->slow->run,
                   totals_parallel(gap->fast) ? (const char *[]){"cpu-starved", "lock-contention", "waiting", NULL}
                                              : (const char *[]){"waiting", "cpu-starved", NULL},
                   share, seen);
}

static bool may_be_sibling(const Gap *gap) {
    const Machine *machine = gap->slow->run->machine;
    if (gap->same_machine || (machine && machine->threads > 0 && !machine->hypervisor && !machine_has_smt(machine)))
        return false;
    return gap->slow->cycles / gap->slow->instructions <=
           MOST_SMT_SLOWING * gap->fast->cycles / gap->fast->instructions;
}

/* A miss that was counted on both sides and is ruled out is no candidate. */
static Totals open_questions(const Gap *gap) {
    Totals open = *gap->slow;
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++)
        if (isnan(gap->fast->events[kind])) open.events[kind] = NAN;
    return open;
}

static void list_stalls(const Gap *gap, double share) {
    const Totals *slow = gap->slow, *fast = gap->fast, open = open_questions(gap);
    const bool same_work = fabs(log(slow->instructions / fast->instructions)) < SAME_WORK;
    const char *causes[6] = {0};
    candidates_for_stall(&open, causes, same_work ? 4 : 6);
    if (may_be_sibling(gap) && same_work) {
        /* One thread on the same instructions has changed nothing of its own. Several may have begun to share. */
        const int place = totals_parallel(slow) && causes[0];
        memmove(causes + place + 1, causes + place, (4 - place) * sizeof *causes);
        causes[place] = "smt-contention";
    }
    g_autoptr(GString) seen = g_string_new(NULL);
    g_string_printf(seen, "%s runs %s at an IPC of %.2f against %.2f", gap_side(gap, slow),
                    same_work ? "the same number of instructions" : "its instructions",
                    slow->instructions / slow->cycles, fast->instructions / fast->cycles);
    if (totals_backend_share(slow) > totals_backend_share(fast) + WORTH_NAMING)
        g_string_append_printf(seen, ", with %.0f%% back-end stalls against %.0f%%", 100 * totals_backend_share(slow),
                               100 * totals_backend_share(fast));
    g_string_append(seen, ", and nothing that was counted pays for that.");
    candidates_add(gap->result->findings, slow->run, causes, share, seen->str);
}

void explain_by_elimination(const Gap *gap) {
    list_absences(gap);
    const double share = fmin(gap->shares[ASPECT_CPI], gap_left(gap));
    if (gap->isolated[ASPECT_CPI] && share >= UNEXPLAINED) list_stalls(gap, share);
}
