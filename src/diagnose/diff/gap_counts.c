/* Explains a gap by the counts that changed enough to pay for it. */
#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "diagnose/counts/other_events.h"
#include "diagnose/counts/topdown.h"
#include "diagnose/diff/gap.h"

#define COUNT_NOISE 0.1 /* counts of misses differ this much between two runs of one program */
#define GREATLY 2.0     /* times as many: an event that no rule knows has to differ by this */
#define VASTLY 10.0     /* times as many: something has changed, even if the events are dearer than usual */
#define DEARER 4.0      /* by this much, as under nested paging or with memory that is busy */

enum { MOST_CITED = 3 };

static double gap_cycles(const Gap *gap) {
    const Totals *slow = gap->slow;
    const double seconds = isnan(slow->cpu_s) ? slow->elapsed_s : slow->cpu_s;
    const double cycles = isnan(slow->cpu_s) && !isnan(slow->cycles) ? slow->cycles : seconds * totals_hz(slow);
    /* The gap is in elapsed time, of which each running CPU supplies its own cycles. */
    const double running = fmin(1, slow->cpu_s / slow->elapsed_s);
    return cycles / running * (1 - gap->fast_time / gap->slow_time);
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
    Penalty penalty;
    double slow, fast; /* the counts */
    double growth;     /* the slower side's, over what its work would bring */
    bool generic;      /* one of Totals' own events */
    double usual, most;
    double room;    /* the share of the factor that they act through */
    double to_fill; /* the cycles that each would have to cost to fill that */
} Bill;

/* An event of unknown cost may act through whichever factor is the largest. */
static double room_for(const Gap *gap, const Penalty *penalty) {
    static const Aspect aspects[] = {[PAID_IN_IPC] = ASPECT_CPI,
                                     [PAID_IN_KERNEL] = ASPECT_KERNEL,
                                     [PAID_WAITING] = ASPECT_WAITING,
                                     [PAID_BY_CLOCK] = ASPECT_CLOCK,
                                     [PAID_AS_WORK] = ASPECT_WORK};
    const Aspect aspect = aspects[penalty->paid];
    if (aspect == ASPECT_WORK && gap->isolated[aspect]) return 0; /* the instructions say it better */
    const bool may_wait = penalty->usual == 0 && aspect == ASPECT_KERNEL;
    return fmax(0, fmax(gap->shares[aspect], may_wait ? gap->shares[ASPECT_WAITING] : 0));
}

/* More work brings more misses with it, and those are not the cause. */
static Bill bill_for(const Gap *gap, const Penalty *penalty, double slow, double fast) {
    const double work = gap->slow->instructions / gap->fast->instructions;
    const double expected = fast * (penalty->paid == PAID_IN_IPC && !isnan(work) ? work : 1);
    const double growth = slow / fmax(expected, 1), room = room_for(gap, penalty);
    const double least_growth = penalty->usual > 0 ? 1 + COUNT_NOISE : GREATLY;
    const double each = growth > least_growth ? fmax(0, (slow - expected) / gap_cycles(gap)) : 0;
    const double most = penalty->most * (growth >= VASTLY && penalty->least > 1 ? DEARER : 1);
    return (Bill){*penalty,
                  slow,
                  fast,
                  growth,
                  .usual = each * penalty->usual,
                  .most = fmin(each * most, room),
                  .room = room,
                  .to_fill = room / each};
}

static Bill generic_bill(const Gap *gap, PenaltyKind kind) {
    Bill bill = bill_for(gap, &penalties[kind], gap->slow->events[kind], gap->fast->events[kind]);
    bill.generic = true;
    return bill;
}

static int dearest_first(const void *a, const void *b) {
    const Bill *first = *(Bill *const *)a, *second = *(Bill *const *)b;
    return larger_first(first->usual, second->usual)
               ?: larger_first(first->generic ? 0 : first->growth, second->generic ? 0 : second->growth);
}

static void add_bill(GPtrArray *bills, Bill bill) {
    if (!isnan(bill.slow + bill.fast)) g_ptr_array_add(bills, g_memdup2(&bill, sizeof bill));
}

/* One for each event that both sides counted. */
static GPtrArray *bills_of(const Gap *gap) {
    GPtrArray *bills = g_ptr_array_new_with_free_func(g_free);
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++) add_bill(bills, generic_bill(gap, kind));
    g_autoptr(GPtrArray) slow = other_events(gap->slow), fast = other_events(gap->fast);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    FOR_EACH (OtherEvent, event, fast) g_hash_table_insert(by_key, (void *)event->key, event);
    FOR_EACH (const OtherEvent, event, slow) {
        const OtherEvent *other = g_hash_table_lookup(by_key, event->key);
        if (other && event->penalty.cause) add_bill(bills, bill_for(gap, &event->penalty, event->value, other->value));
    }
    g_ptr_array_sort(bills, dearest_first);
    return bills;
}

static void note_difference(const Gap *gap, const Bill *bill) {
    const double a = gap->slow == gap->a ? bill->slow : bill->fast, b = gap->slow == gap->a ? bill->fast : bill->slow;
    const bool notable =
        gap->shown && (bill->most >= WORTH_NAMING || (bill->growth >= GREATLY && bill->penalty.paid != PAID_AS_WORK));
    if (bill->generic ? a == b && !gap->shown : !notable) return;
    Difference *difference =
        gap_add_difference(gap, bill->penalty.noun, format_rounded(a).text, format_rounded(b).text);
    if (!gap->shown) return;
    difference->share = fmin(bill->most, 1);
    if (bill->most < WORTH_NAMING) difference->bearing = BEARING_RULED_OUT;
    if (bill->most >= UNEXPLAINED) difference->bearing = BEARING_FITS;
    if (bill->growth <= 1 + COUNT_NOISE)
        difference->reason = g_strdup_printf("%s has no more for its work", gap_side(gap, gap->slow));
    else
        difference->reason = g_strdup_printf("could pay for up to %.0f%% of the gap", fmax(1, 100 * difference->share));
}

static void cite(const Gap *gap, const Bill *bill, Finding *finding) {
    const Penalty *penalty = &bill->penalty;
    if (finding->evidence->len >= MOST_CITED) return;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s has %s %s against %s.", gap_side(gap, gap->slow), format_rounded(bill->slow).text,
                    penalty->noun, format_rounded(bill->fast).text);
    if (penalty->most == 1)
        g_string_append_printf(text, " Those are cycles, and the extra ones are %.0f%% of the gap.",
                               100 * fmin(1, bill->room / bill->to_fill));
    else if (penalty->paid != PAID_AS_WORK)
        g_string_append_printf(text, " The extra ones would fill the gap at %s cycles each",
                               format_rounded(bill->to_fill).text);
    if (penalty->most != 1 && penalty->paid != PAID_AS_WORK)
        g_string_append_printf(text, penalty->usual > 0 ? ", and usually cost %s." : ".",
                               format_rounded(penalty->usual).text);
    g_ptr_array_add(finding->evidence, g_string_free(text, false));
    if (!penalty->rival) return;
    finding->confidence = CONFIDENCE_POSSIBLE;
    candidates_add(gap->result->findings, gap->slow->run, (const char *[]){penalty->rival, NULL}, fabs(finding->share),
                   NULL);
}

static void charge_usual(const Gap *gap, const Bill *bill) {
    const double share = fmin(bill->usual, bill->room);
    const char *cause = bill->penalty.cause;
    if (share < WORTH_NAMING) return;
    const bool sure = share >= bill->room / 3 && bill->penalty.paid != PAID_AS_WORK;
    Finding *finding = blame(gap, cause, share, sure ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE);
    /* Another cause has taken the gap, and this one could have too. */
    if (!finding && share >= UNEXPLAINED && !gap_was_examined(gap->slow))
        finding = candidate_add(gap->result->findings, gap->slow->run, cause, -share, CONFIDENCE_POSSIBLE);
    if (finding) cite(gap, bill, finding);
}

/* Up to the top of its price an event takes what is still unexplained, if it can cover most of that. */
static void charge_most(const Gap *gap, const Bill *bill) {
    Finding *finding = finding_find(gap->result->findings, bill->penalty.cause);
    if (bill->penalty.usual == 0) return;
    if (finding && finding->share > 0) {
        finding->share = fmax(finding->share, fmin(bill->most, finding->share + gap_left(gap)));
    } else if (!finding && bill->most >= fmax(UNEXPLAINED, gap_left(gap) / 2)) {
        finding = blame(gap, bill->penalty.cause, bill->most, CONFIDENCE_POSSIBLE);
        if (finding) cite(gap, bill, finding);
    }
}

/* It has no price, so it can only be a rival for what the sure findings leave. */
static void charge_unknown(const Gap *gap, const Bill *bill) {
    double left = 1;
    FOR_EACH (const Finding, finding, gap->result->findings)
        if (finding->confidence > CONFIDENCE_POSSIBLE) left -= fmax(finding->share, 0);
    const double share = fmin(bill->most, left);
    if (bill->penalty.usual > 0 || share < UNEXPLAINED) return;
    Finding *finding = finding_find(gap->result->findings, bill->penalty.cause);
    if (!finding) {
        finding =
            candidate_add(gap->result->findings, gap->slow->run, bill->penalty.cause, -share, CONFIDENCE_POSSIBLE);
        finding->title = g_strdup_printf("More %s", bill->penalty.noun);
    }
    cite(gap, bill, finding);
}

/* To the counters, a line that moves between cores is one more miss. It never goes to memory, though. */
static void candidate_sharing(const Gap *gap) {
    Finding *misses = finding_find(gap->result->findings, "cache-miss");
    if (!misses || !totals_parallel(gap->slow) || generic_bill(gap, PENALTY_LLC).usual >= UNEXPLAINED) return;
    misses->confidence = CONFIDENCE_POSSIBLE;
    candidates_add(gap->result->findings, gap->slow->run, (const char *[]){"false-sharing", "true-sharing", NULL},
                   fabs(misses->share),
                   "Several threads run at once, so the misses may be of lines that move between cores.");
}

static void blame_node(const Gap *gap, const TopdownNode *node) {
    const double slow = topdown_share(gap->slow, node), fast = topdown_share(gap->fast, node);
    if (!(slow - fast >= WORTH_NAMING) || topdown_is_refined(gap->result->findings, node)) return;
    const double share = (slow * gap->slow_time - fast * gap->fast_time) / (gap->slow_time - gap->fast_time);
    Finding *finding = blame(gap, node->cause, fmin(share, gap->shares[ASPECT_CPI]), node->confidence);
    if (finding)
        texts_add(finding->evidence, "Top-down puts %.0f%% of %s's time under %s, against %.0f%%.", 100 * slow,
                  gap_side(gap, gap->slow), node->metric, 100 * fast);
}

/* The front end also waits after each mispredict and for a sibling thread, so it comes last and is only possible. */
static void blame_topdown(const Gap *gap) {
    for (const TopdownNode *node = topdown_nodes; node->metric; node++)
        if (!g_str_equal(node->cause, "frontend")) blame_node(gap, node);
    blame_node(gap, &(TopdownNode){"memory_bound", "cache-miss", "backend_bound"});
    blame_node(gap, &(TopdownNode){"frontend_bound", "frontend", "frontend_bound"});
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
    const double margin = gap_estimate_margin(gap->a, gap->b);
    const bool clock_moved = totals_hz(gap->fast) > fmax(1.03, 1 + margin) * totals_hz(gap->slow);
    /* Cycles in user space over all of the CPU time only look like a clock. */
    const bool true_clock = !gap->slow->user_only || gap->isolated[ASPECT_KERNEL];
    if (gap->isolated[ASPECT_CLOCK] && clock_moved &&
        (finding =
             blame(gap, "frequency", gap->shares[ASPECT_CLOCK], true_clock ? CONFIDENCE_SHOWN : CONFIDENCE_POSSIBLE)))
        texts_add(finding->evidence, "%s ran at %.2f GHz against %.2f GHz.", slow, totals_hz(gap->slow) / 1e9,
                  totals_hz(gap->fast) / 1e9);
    if (gap->isolated[ASPECT_WORK] && gap->slow->instructions > (1 + margin) * gap->fast->instructions &&
        (finding = blame(gap, "more-instructions", gap->shares[ASPECT_WORK], CONFIDENCE_SHOWN)))
        texts_add(finding->evidence, "%s retires %s instructions against %s%s.", slow,
                  format_rounded(gap->slow->instructions).text, format_rounded(gap->fast->instructions).text,
                  margin > 0 ? ", as estimated from replays" : "");
}

void explain_by_counts(const Gap *gap) {
    g_autoptr(GPtrArray) bills = bills_of(gap);
    FOR_EACH (const Bill, bill, bills) note_difference(gap, bill);
    if (!gap->shown) return;
    FOR_EACH (const Bill, bill, bills) charge_usual(gap, bill);
    blame_topdown(gap);
    blame_kernel(gap);
    blame_factors(gap);
    FOR_EACH (const Bill, bill, bills) charge_most(gap, bill);
    FOR_EACH (const Bill, bill, bills) charge_unknown(gap, bill);
    candidate_sharing(gap);
}
