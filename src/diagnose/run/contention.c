#include "diagnose/run/contention.h"

#include "base/units.h"
#include "diagnose/counts/candidates.h"
#include "model/contention.h"

#include <inttypes.h>

#define LEAST_OF_TIME 0.01
#define LEAST_OF_LATENCY 0.1 /* the loads' latency is only part of the time */

enum { FEWEST_SAMPLES = 20 };

static bool overlap(const LineAccess *a, const LineAccess *b) {
    return a->offset < b->offset + MAX(b->bytes, 1) && b->offset < a->offset + MAX(a->bytes, 1);
}

/* The busiest two accesses, by different threads, that show the line's kind of sharing. */
static void find_pair(const ContendedLine *line, const LineAccess **writer, const LineAccess **other) {
    double most = 0;
    FOR_EACH (const LineAccess, first, line->accesses)
        FOR_EACH (const LineAccess, second, line->accesses) {
            const double weight = (double)(first->samples + first->contended) * (second->samples + second->contended);
            if (first->writes && first->thread != second->thread && weight > most &&
                overlap(first, second) == (line->sharing != SHARING_FALSE))
                most = weight, *writer = first, *other = second;
        }
}

static void describe_line(const ContendedLine *line, Finding *finding) {
    const LineAccess *worst = NULL, *writer = NULL, *other = NULL;
    FOR_EACH (const LineAccess, access, line->accesses)
        if (!worst || access->contended > worst->contended) worst = access;
    finding->where = worst ? schema_copy(&place_schema, worst->where) : NULL;
    find_pair(line, &writer, &other);
    if (writer && other)
        texts_add(finding->evidence,
                  "In one cache line of %s, thread %" PRId64 " writes at offset %" PRId64 " while thread %" PRId64
                  " %s at offset %" PRId64 ".",
                  line->data ?: "memory", writer->thread, writer->offset, other->thread,
                  other->writes ? "writes" : "reads", other->offset);
}

static void add_finding(Run *run, SharingKind kind, double share) {
    const Contention *contention = run->contention;
    const ContendedLine *worst = NULL;
    int64_t samples = 0;
    FOR_EACH (const ContendedLine, line, contention->lines)
        if (line->sharing == kind) worst = worst ?: line, samples += line->contended;
    if (samples < FEWEST_SAMPLES || share < (contention->from_hardware ? LEAST_OF_LATENCY : LEAST_OF_TIME)) return;
    Finding *finding = candidate_add(run->findings, run, sharing_cause(kind), share,
                                     contention->from_hardware ? CONFIDENCE_SHOWN : CONFIDENCE_LIKELY);
    g_clear_pointer(&finding->settle, g_free);
    finding->source = SOURCE_SAMPLED;
    describe_line(worst, finding);
    if (!contention->from_hardware) return;
    finding->share = NAN;
    texts_add(finding->evidence, "Lines shared in this way have %.0f%% of the sampled %s.", 100 * share,
              contention->by_latency ? "latency" : "accesses");
}

void diagnose_contention(Run *run) {
    double shares[SHARING_KINDS] = {[SHARING_FALSE] = run->contention->false_share,
                                    [SHARING_TRUE] = run->contention->true_share,
                                    [SHARING_LOCK] = run->contention->lock_share};
    for (;;) {
        SharingKind largest = SHARING_UNKNOWN;
        for (SharingKind kind = 0; kind < SHARING_KINDS; kind++)
            if (shares[kind] > shares[largest]) largest = kind;
        if (largest == SHARING_UNKNOWN) return;
        add_finding(run, largest, shares[largest]);
        shares[largest] = 0;
    }
}
