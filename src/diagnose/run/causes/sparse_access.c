/* Caches move whole lines, so a stride or padding that uses a few bytes of each multiplies the traffic. */
#include "diagnose/run/stalls/misses.h"

extern const Rule sparse_access_rule;

static void demand(const Diagnosis *diagnosis, LoopModel *model) {
    demand_misses(diagnosis, model, &sparse_access_rule, PATTERN_SPARSE);
}

/* The time of a sum down a column is sampled at the addition. */
static double sampled_s(const Diagnosis *diagnosis, const LoopModel *model, const Site *site, double expected_s) {
    const bool sums_column = chain_excess(model->loop) && site == summed_column_of(diagnosis, model->loop);
    const double held_s = held_by_pattern(diagnosis, model, site, expected_s);
    return sums_column ? fmax(expected_s, held_s) : held_s;
}

static void explain_column(const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    g_autofree char *data = data_phrase(access);
    texts_add(
        finding->evidence,
        "Its %s step by %s bytes%s, down a column, and come back for the next element of each line on a later pass.",
        access_noun(access), format_count(llabs(access->stride)).text, data);
    if (chain_excess(largest->loop))
        texts_add(finding->evidence, "In this order each iteration waits for the result of the last.");
    describe_pace(largest->loop, finding);
    advise(finding, "swap the loops, so that the inner one goes along a row and can use vectors.");
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    if (largest->site == column_walk_of(diagnosis, largest->loop)) {
        explain_column(largest, finding);
        return;
    }
    const Access *access = largest->site->access;
    const Misses misses = misses_of(diagnosis, largest->loop, largest->site);
    g_autofree char *data = data_phrase(access);
    g_autofree char *step = access->stride == UNKNOWN
                                ? g_strdup("line by line")
                                : g_strdup_printf("by %s bytes", format_count(llabs(access->stride)).text);
    texts_add(finding->evidence,
              "Its %s step %s%s, and only %.0f of the %d bytes of each line fetched from %s are used.",
              access_noun(access), step, data, access->used_bytes, LINE_BYTES, level_names[misses.level]);
    describe_pace(largest->loop, finding);
    if (steps_by_rows(access))
        advise(finding,
               "if this walks down a column, swap the loops or work in tiles, so that consecutive accesses are "
               "neighbours; if it reads one field of large records, give that field an array of its own.");
    else
        advise(finding, "keep the fields that this loop uses in an array of their own, or shrink the records.");
}

const Rule sparse_access_rule = {
    .cause = "sparse-access", .demand = demand, .sampled_s = sampled_s, .explain = explain};
