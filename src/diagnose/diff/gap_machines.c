/* Explains a gap by the machines. A setting can matter only through a factor that moved, which rules most of them out.
 */
#include "diagnose/counts/candidates.h"
#include "diagnose/diff/facts.h"
#include "diagnose/diff/gap.h"
#include "diagnose/machine/settings.h"

#define PROBE_NOISE 0.08 /* of a clock that is measured for a few milliseconds */

static const char *const aspect_nouns[ASPECT_KINDS] = {"the instruction count", "IPC",     "the clock",
                                                       "kernel time",           "waiting", "parallelism"};

static double sibling_share(const Gap *gap) {
    return fmin(gap->shares[ASPECT_CPI], log(MOST_SMT_SLOWING) / log(gap->slow_time / gap->fast_time));
}

static Finding *find_busy_sibling(const Gap *gap, const Totals *side, GPtrArray *findings) {
    const Machine *machine = side->run->machine;
    Finding *finding = find_polling_siblings(machine, findings);
    if (finding || !machine) return finding;
    if (machine->during.sibling_busy_share >= BUSY_SIBLING_SHARE) {
        finding = candidate_add(findings, side->run, "smt-contention", NAN, CONFIDENCE_LIKELY);
        texts_add(finding->evidence, "Other work kept the sibling threads of %s's cores busy for %.0f%% of the run.",
                  gap_side(gap, side), 100 * machine->during.sibling_busy_share);
    } else if (core_is_shared(machine, machine->during.nops_per_cycle)) {
        finding = candidate_add(findings, side->run, "smt-contention", NAN, CONFIDENCE_POSSIBLE);
        texts_add(finding->evidence, "Before and after the run, %s's core issued only %.1f NOPs a cycle of its %d.",
                  gap_side(gap, side), machine->during.nops_per_cycle, (int)machine->issue_width);
    }
    return finding;
}

static bool blame_sibling(const Gap *gap) {
    g_autoptr(GPtrArray) elsewhere = g_ptr_array_new_with_free_func(finding_schema.destroy);
    const Finding *also = find_busy_sibling(gap, gap->fast, elsewhere);
    if ((also && also->confidence > CONFIDENCE_POSSIBLE) || sibling_share(gap) < WORTH_NAMING) return false;
    Finding *finding = find_busy_sibling(gap, gap->slow, gap->result->findings);
    if (finding && also && finding->confidence == CONFIDENCE_POSSIBLE) {
        g_ptr_array_remove(gap->result->findings, finding);
        return false;
    }
    if (!finding) return false;
    finding->share = fmin(sibling_share(gap), 1);
    finding->source = SOURCE_ESTIMATED;
    if (gap->isolated[ASPECT_CPI])
        texts_add(finding->evidence, "IPC is %.2f on %s, against %.2f on %s.",
                  gap->slow->instructions / gap->slow->cycles, gap_side(gap, gap->slow),
                  gap->fast->instructions / gap->fast->cycles, gap_side(gap, gap->fast));
    else
        finding->confidence = MIN(finding->confidence, CONFIDENCE_LIKELY);
    if (gap->fast->run->machine) texts_add(finding->evidence, "Only %s is like this.", gap_side(gap, gap->slow));
    return true;
}

static void blame_probed_clock(const Gap *gap) {
    const Machine *slow = gap->slow->run->machine, *fast = gap->fast->run->machine;
    if (!slow || !fast || gap->isolated[ASPECT_CLOCK] || !(fast->measured_hz > (1 + PROBE_NOISE) * slow->measured_hz))
        return;
    const double share = log(fast->measured_hz / slow->measured_hz) / log(gap->slow_time / gap->fast_time);
    const double held = fmin(fmin(share, gap->shares[ASPECT_CLOCK]), gap_left(gap));
    if (held < WORTH_NAMING) return;
    Finding *finding = candidate_add(gap->result->findings, gap->slow->run, "frequency", held, CONFIDENCE_LIKELY);
    texts_add(finding->evidence, "A timed loop puts %s's clock at %.2f GHz, against %.2f GHz.",
              gap_side(gap, gap->slow), slow->measured_hz / 1e9, fast->measured_hz / 1e9);
}

static char *join_aspects(unsigned aspects) {
    GString *text = g_string_new(NULL);
    for (Aspect aspect = 0; aspect < ASPECT_KINDS; aspect++)
        if (aspects & 1U << aspect) g_string_append_printf(text, "%s%s", text->len ? " or " : "", aspect_nouns[aspect]);
    return g_string_free(text, false);
}

static void weigh(const Gap *gap, const Fact *fact, Difference *difference) {
    unsigned moved = 0, open = 0;
    difference->share = 0;
    for (Aspect aspect = 0; aspect < ASPECT_KINDS; aspect++) {
        if (!(fact->aspects & 1U << aspect)) continue;
        difference->share = fmax(difference->share, fmin(gap->shares[aspect], 1));
        if (gap->shares[aspect] >= WORTH_NAMING) *(gap->isolated[aspect] ? &moved : &open) |= 1U << aspect;
    }
    g_autofree char *through = join_aspects(moved ?: open ?: fact->aspects);
    difference->bearing = moved ? BEARING_FITS : open ? BEARING_UNKNOWN : BEARING_RULED_OUT;
    difference->reason = g_strdup_printf(moved  ? "can change %s, which moved"
                                         : open ? "can change %s, which was not counted"
                                                : "would show in %s, and does not",
                                         through);
}

/* Code that got slower by itself grows faster than the rest of the run. */
static void weigh_library(const Gap *gap, const Fact *slow, const Fact *fast, Difference *difference) {
    const double grown = (slow->seconds - fast->seconds) / (gap->slow_time - gap->fast_time);
    const double rest_grew = (gap->slow_time - slow->seconds) / (gap->fast_time - fast->seconds);
    const bool in_step =
        rest_grew > 1 + 0.7 * (gap->slow_time / gap->fast_time - 1) && slow->seconds < 0.9 * gap->slow_time;
    /* With the same instruction count, only a library that holds nearly all of the gap is still suspect. */
    if (isnan(grown) || (difference->bearing == BEARING_RULED_OUT && grown < 0.9)) return;
    g_free(difference->reason);
    difference->share = CLAMP(grown, 0, 1);
    difference->bearing = grown < WORTH_NAMING || in_step ? BEARING_RULED_OUT : BEARING_FITS;
    difference->reason = in_step && grown >= WORTH_NAMING
                             ? g_strdup("the code outside it slowed as much")
                             : g_strdup_printf("%.0f%% of the gap is in it", 100 * difference->share);
}

static void compare_fact(const Gap *gap, const Fact *a, const Fact *b, bool polling) {
    const Fact *fact = a ?: b;
    const char *value_a = a ? a->value : fact->otherwise, *value_b = b ? b->value : fact->otherwise;
    if (!value_a || !value_b || g_str_equal(value_a, value_b)) return;
    Difference *difference = gap_add_difference(gap, fact->name, value_a, value_b);
    if (!gap->shown) return;
    if (fact->idle && polling) {
        difference->bearing = BEARING_FITS;
        difference->share = 1;
        difference->reason = g_strdup("bears on whether idle CPUs poll");
    } else if (fact->aspects) {
        weigh(gap, fact, difference);
        if (a && b) weigh_library(gap, gap->slow == gap->a ? a : b, gap->slow == gap->a ? b : a, difference);
    }
}

void explain_by_machines(const Gap *gap) {
    if (gap->same_machine) return;
    const bool polling = gap->shown && blame_sibling(gap);
    if (gap->shown) blame_probed_clock(gap);
    if (!gap->a->run->machine || !gap->b->run->machine) return;
    g_autoptr(GPtrArray) facts_a = facts_of(gap->a->run), facts_b = facts_of(gap->b->run);
    FOR_EACH (const Fact, fact, facts_a) compare_fact(gap, fact, fact_find(facts_b, fact->name), polling);
    FOR_EACH (const Fact, fact, facts_b)
        if (!fact_find(facts_a, fact->name)) compare_fact(gap, NULL, fact, polling);
}
