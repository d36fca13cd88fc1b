/* Caches move whole lines, so a stride or padding that uses a few bytes of each multiplies the traffic. */
#include "diagnose/run/misses.h"

extern const Rule sparse_access_rule;

static void attribution(Diagnosis *diagnosis, const Remainder *left) {
    claim_pattern(diagnosis, &sparse_access_rule, left->loop, PATTERN_SPARSE);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Access *access = largest->site->access;
    const Misses misses = misses_of(diagnosis, largest->loop, largest->site);
    g_autofree char *data = data_phrase(access);
    g_autofree char *step = access->stride == UNKNOWN
                                ? g_strdup("line by line")
                                : g_strdup_printf("by %s bytes", format_count(llabs(access->stride)).text);
    texts_add(finding->evidence,
              "Its %s step %s%s, and only %.0f of the %d bytes of each line fetched from %s are used.",
              access_noun(access), step, data, access->used_bytes, LINE_BYTES, level_names[misses.level]);
    describe_pace(largest->loop, largest->loop->model.mispredicts, finding);
    if (llabs(access->stride) >= 512)
        advise(finding,
               "if this walks down a column, swap the loops or work in tiles, so that consecutive accesses are "
               "neighbours; if it reads one field of large records, give that field an array of its own.");
    else
        advise(finding, "keep the fields that this loop uses in an array of their own, or shrink the records.");
}

const Rule sparse_access_rule = {
    .cause = "sparse-access", .stage = STAGE_WAITS, .attribute_loop = attribution, .explain = explain};
