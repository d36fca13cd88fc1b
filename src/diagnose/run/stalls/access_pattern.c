#include "diagnose/run/stalls/access_pattern.h"

#include "diagnose/run/stalls/levels.h"

double miss_rate(const Access *access) {
    return access->first_touches + access->repeats;
}

double span_of(const Access *access) {
    return fmax(access->high - access->low, access->reach_bytes);
}

static bool overlap(const Access *a, const Access *b) {
    return a->low <= b->high && b->low <= a->high;
}

bool leads(const Access *access, const Access *other) {
    return other && other != access && miss_rate(other) < thresholds.rare_misses && other->stride == access->stride &&
           access->low <= other->high + LINE_BYTES && other->low <= access->high + LINE_BYTES;
}

double loop_total(const Loop *loop, double (*size)(const Access *)) {
    double total = 0;
    FOR_EACH (const Site, site, loop->sites) {
        const Access *own = site->access;
        bool counts = own && miss_rate(own) >= thresholds.rare_misses;
        FOR_EACH (const Site, other, loop->sites) {
            const Access *rival = other->access;
            if (counts && rival && overlap(own, rival) && miss_rate(rival) >= thresholds.rare_misses &&
                (size(rival) > size(own) || (size(rival) == size(own) && other_index < site_index)))
                counts = false;
        }
        total += counts ? size(own) : 0;
    }
    return total;
}

static const Access *leader_of(const Loop *loop, const Access *access) {
    const Access *leader = access;
    FOR_EACH (const Site, site, loop->sites)
        if (site->access && leads(site->access, access) &&
            site->access->high - site->access->low > leader->high - leader->low)
            leader = site->access;
    return leader;
}

int offsets_read_with(const Loop *loop, const Access *access) {
    if (access->stores || access->stride == UNKNOWN || access->bytes <= 0 || access->stride % access->bytes) return 1;
    const Access *leader = leader_of(loop, access);
    uint64_t offsets = 0;
    FOR_EACH (const Site, site, loop->sites)
        if (site->access && site->access->loads && leader_of(loop, site->access) == leader)
            offsets |= UINT64_C(1) << site->access->low % access->bytes % LINE_BYTES;
    return MAX(__builtin_popcountll(offsets), 1);
}

/* How many of the lines between two of its steps the loop fetches. Each copy of an unrolled access takes another. */
static int lines_in_step(const Loop *loop, const Access *access, uint64_t spacing) {
    uint64_t lines = UINT64_C(1) << access->low % spacing / LINE_BYTES;
    FOR_EACH (const Site, site, loop->sites) {
        const Access *other = site->access;
        if (other && other->stride == access->stride && overlap(access, other))
            lines |= UINT64_C(1) << other->low % spacing / LINE_BYTES;
    }
    return __builtin_popcountll(lines);
}

/* A stride with factors of two keeps to a few sets, even where no replay was long enough to see a line again. */
double crowded_bytes_of(const Loop *loop, const Access *access) {
    if (access->repeats >= access->first_touches) return access->crowded_bytes;
    const int64_t factor = access->stride == UNKNOWN ? 0 : access->stride & -access->stride;
    const uint64_t spacing = CLAMP(factor, LINE_BYTES, SMALL_PAGE_BYTES);
    return access->footprint_bytes * (double)spacing / LINE_BYTES / lines_in_step(loop, access, spacing);
}

/* With no steady stride, a minority of misses that no prefetcher foresees costs more than all the rest. */
bool is_regular(const Access *access) {
    return access->foreseeable > (access->stride == UNKNOWN ? thresholds.regular_part : 0.5);
}

Pattern pattern_of(const Diagnosis *diagnosis, const Access *access, double crowded_bytes) {
    const double plain_bytes = access->repeats >= access->first_touches ? access->reuse_bytes : access->footprint_bytes;
    const Level plain = level_holding(diagnosis, plain_bytes);
    if (crowded_bytes >= thresholds.crowding * plain_bytes && level_holding(diagnosis, crowded_bytes) > plain)
        return PATTERN_CROWDED;
    if (crowded_bytes >= thresholds.few_sets * plain_bytes && plain == LEVEL_L2 &&
        access->repeats > thresholds.frequent_misses)
        return PATTERN_CROWDED;
    if (!is_regular(access)) return PATTERN_IRREGULAR;
    return access->used_bytes <= thresholds.sparse_bytes ? PATTERN_SPARSE : PATTERN_STREAM;
}

bool is_chained(const Access *access) {
    return access->chained > thresholds.chained_part * (1 - access->foreseeable);
}

bool steps_by_rows(const Access *access) {
    return access->stride != UNKNOWN && llabs(access->stride) >= thresholds.row_bytes;
}

const Site *prefetch_for(const Loop *loop, const Access *access) {
    FOR_EACH (const Site, site, loop->sites) {
        const Access *ahead = site->operation == OP_PREFETCH ? site->access : NULL;
        if (ahead && miss_rate(ahead) > thresholds.frequent_misses && miss_rate(access) < thresholds.frequent_misses &&
            ahead->foreseeable < 0.5 && overlap(access, ahead))
            return site;
    }
    return NULL;
}

const Site *column_walk_of(const Diagnosis *diagnosis, const Loop *loop) {
    FOR_EACH (const Site, site, loop->sites) {
        const Access *access = site->access;
        if (access && access->loads && site->per_iteration > 0.5 && access->stride != UNKNOWN &&
            llabs(access->stride) >= LINE_BYTES && miss_rate(access) < thresholds.frequent_misses &&
            access->used_bytes > 2 * access->bytes && access->high - access->low > diagnosis->geometry.l1_bytes)
            return site;
    }
    return NULL;
}

char *data_phrase(const Access *access) {
    return access->data ? g_strdup_printf(" in %s", access->data) : g_strdup("");
}

const char *access_noun(const Access *access) {
    return !access->stores ? "loads" : access->loads ? "updates" : "stores";
}
