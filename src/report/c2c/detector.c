#include "report/c2c/detector.h"

#include "base/ranking.h"

#define LONGEST_INTERVAL_NS 20e6
#define UNBROKEN 1.25     /* intervals between two samples: two threads cannot both have that much of one CPU */
#define ALONGSIDE 1.5     /* intervals since the other thread's sample */
#define SIMULTANEOUS 0.55 /* intervals: of the two gaps between two threads' samples, one is always this short */
#define SEEN_MISSES 5.0   /* samples of a thread's misses for each that sees their cause, since a store need not wait */
#define LEAST_MISSING 0.15   /* of a thread's samples on a line, for it to count as contended at all */
#define LEAST_OF_CHANCE 0.75 /* of the encounters that are expected, less the noise in their count */

enum {
    FEWEST_ENCOUNTERS = 6,
    FEWEST_WAITS = 3,
    PATIENCE = 8, /* usual gaps between a thread's uses of a line, after which it has left it */
    MOST_USERS = 64,
    MOST_RUNNERS = 1 << 14,
    MOST_SITES = 1 << 14,
};

typedef struct {
    pid_t tid;
    int cpu;
    uint64_t time_ns;
    double gap_ns, interval_ns; /* since its sample before, and what that would be had it run all along */
    int64_t number;             /* of its samples that might have met another thread's */
} Runner;

/* One thread's present spell on a line. */
typedef struct {
    pid_t tid;
    int64_t first, last; /* numbers of its samples */
    uint32_t uses, writes;
    double misses; /* the fraction of one that has yet to be counted */
    ByteUse latest;
} User;

typedef struct {
    CodeAddress code;
    Encounters encounters;
} PooledSite;

struct ContentionDetector {
    CacheLines *table;
    GHashTable *runners, *sites;
    Runner latest, latest_other; /* the last sample, and the last of any other thread */
    int64_t parallel;
};

/* What one sample saw of one line. */
typedef struct {
    ByteUse bytes;
    bool atomic;
    CodeAddress code;
} Sighting;

ContentionDetector *detector_create(CacheLines *table) {
    ContentionDetector *detector = g_new(ContentionDetector, 1);
    *detector = (ContentionDetector){table, g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL),
                                     g_hash_table_new_full(code_hash, code_equal, g_free, NULL)};
    return detector;
}

void detector_destroy(ContentionDetector *detector) {
    g_hash_table_unref(detector->runners);
    g_hash_table_unref(detector->sites);
    g_free(detector);
}

static double recency(const void *runner) {
    return ((const Runner *)runner)->time_ns;
}

static double chances(const void *site) {
    return ((const PooledSite *)site)->encounters.expected;
}

static bool is_within(const Runner *own, const Runner *other, double intervals) {
    return other->tid &&
           fabs((double)own->time_ns - other->time_ns) <= intervals * fmax(own->interval_ns, other->interval_ns);
}

/* Threads that take turns, on one CPU or by waking each other, move the line once a turn and lose nothing. But those
 * that fight for a lock often sleep, and an atomic that samples catch is slow in itself. */
static bool run_together(const Runner *own, const Runner *other, bool atomic) {
    const bool knows_cpus = own->cpu >= 0;
    if (!is_within(own, other, ALONGSIDE) || (knows_cpus && own->cpu == other->cpu)) return false;
    return (knows_cpus && atomic) ||
           (own->gap_ns <= UNBROKEN * own->interval_ns && other->gap_ns <= UNBROKEN * other->interval_ns);
}

bool detector_note_thread(ContentionDetector *detector, const RecordedSample *sample) {
    const pid_t tid = sample->thread->tid;
    Runner *runner = tally_for(detector->runners, &tid, sizeof tid, sizeof *runner, MOST_RUNNERS, recency);
    const double gap_ns = (double)sample->record->time - runner->time_ns;
    runner->interval_ns = perf_event_is_clock(sample->event)
                              ? sample->period
                              : fmin(fmin(gap_ns, LONGEST_INTERVAL_NS), 1.1 * runner->interval_ns ?: INFINITY);
    runner->gap_ns = gap_ns;
    runner->time_ns = sample->record->time;
    runner->cpu = sample->record->cpu;
    if (detector->latest.tid != tid) detector->latest_other = detector->latest;
    detector->latest = *runner;
    detector->parallel += run_together(runner, &detector->latest_other, true);
    const bool accompanied = is_within(runner, &detector->latest_other, ALONGSIDE);
    runner->number += accompanied;
    return accompanied;
}

/* The share of the thread's samples that see so many of its uses. The first only starts the spell. */
static double rate_of(const User *user, const Runner *runner, uint32_t uses) {
    return ratio(uses - 1.0, runner->number - user->first);
}

static bool has_left(const User *user, const Runner *runner) {
    return user->uses > 2 &&
           runner->number - user->last > PATIENCE * (2.0 + ratio(user->last - user->first, user->uses - 1));
}

static User *note_user(CacheLine *line, const Runner *runner, ByteUse bytes) {
    if (!line->users) line->users = g_array_new(false, true, sizeof(User));
    guint place = 0;
    while (place < line->users->len && g_array_index(line->users, User, place).tid != runner->tid) place++;
    if (place == MOST_USERS) g_array_remove_index(line->users, 0), place--;
    if (place == line->users->len) g_array_set_size(line->users, place + 1);
    User *user = &g_array_index(line->users, User, place);
    if (!user->uses || has_left(user, runner)) *user = (User){.tid = runner->tid, .first = runner->number};
    user->last = runner->number;
    user->uses++;
    user->writes += bytes.written != 0;
    user->latest = bytes;
    return user;
}

/* The share of a thread's samples on a line that the other can account for. A miss takes both a write and a use by the
 * other thread, and if either is rare, the rest are hits that pile up. */
static double missing_share(const User *own, const Runner *runner, const User *other, const Runner *rival) {
    const double writes = fmax(rate_of(own, runner, own->writes), rate_of(other, rival, other->writes));
    const double transfers = has_left(other, rival) ? 0 : fmin(writes, rate_of(other, rival, other->uses));
    return SEEN_MISSES * ratio(transfers, rate_of(own, runner, own->uses));
}

static void count_encounter(ContentionDetector *detector, CacheLine *line, const Sighting *sighting, const User *other,
                            const Runner *rival) {
    PooledSite *site =
        tally_for(detector->sites, &sighting->code, sizeof sighting->code, sizeof *site, MOST_SITES, chances);
    const bool met = other->last == rival->number;
    const double expected = rate_of(other, rival, other->uses);
    line->encounters.met += met, line->encounters.expected += expected;
    site->encounters.met += met, site->encounters.expected += expected;
    line->code = sighting->code;
    if (!met || !(sighting->bytes.written | other->latest.written)) return;
    line->writing++;
    line->clashing += shares_bytes(sighting->bytes, other->latest, UINT64_MAX);
}

/* Returns whether the sample is to count as a miss that another thread caused. */
static bool note_sighting(ContentionDetector *detector, CacheLine *line, const Runner *runner,
                          const Sighting *sighting) {
    User *own = note_user(line, runner, sighting->bytes);
    double missing = 0;
    for (guint i = 0; i < line->users->len; i++) {
        const User *other = &g_array_index(line->users, User, i);
        const Runner *rival = other == own ? NULL : g_hash_table_lookup(detector->runners, &other->tid);
        if (!rival || !run_together(runner, rival, sighting->atomic)) continue;
        const double share = missing_share(own, runner, other, rival);
        if (share < LEAST_MISSING) continue;
        if (is_within(runner, rival, SIMULTANEOUS)) count_encounter(detector, line, sighting, other, rival);
        missing += share;
    }
    own->misses += fmin(missing, 1);
    const bool missed = own->misses >= 1;
    own->misses -= missed;
    return missed;
}

static bool on_same_line(const SeenAccess *a, const SeenAccess *b) {
    return a->address / LINE_BYTES == b->address / LINE_BYTES;
}

/* Takes the accesses to the first one's line out of the list, and returns how many remain. In a short loop, one
 * instruction is seen both behind the sample and ahead of it. */
static int note_line(ContentionDetector *detector, const RecordedSample *sample, const Runner *runner, SeenAccess *seen,
                     int count) {
    SeenAccess here[MOST_NEARBY] = {seen[0]};
    int kept = 1, left = 0;
    for (int i = 1; i < count; i++) {
        int same = 0;
        while (same < kept && here[same].code.offset != seen[i].code.offset) same++;
        if (!on_same_line(&seen[i], here))
            seen[left++] = seen[i];
        else if (same == kept)
            here[kept++] = seen[i];
        else
            here[same].waited_for |= seen[i].waited_for;
    }
    Sighting sighting = {.code = here[0].code};
    for (const SeenAccess *access = here; access < here + kept; access++) {
        *(access->stores ? &sighting.bytes.written : &sighting.bytes.read) |= byte_mask(access->address, access->bytes);
        sighting.atomic |= access->atomic;
    }
    CacheLine *line = cache_line_at(detector->table, sample->thread->process, here[0].address);
    const bool missed = note_sighting(detector, line, runner, &sighting);
    for (int i = 0; i < kept; i++)
        cache_line_add(detector->table, line, sample, &here[i], missed && here[i].waited_for);
    return left;
}

void detector_note_accesses(ContentionDetector *detector, const RecordedSample *sample, const SeenAccess *seen,
                            int count) {
    const Runner *runner = g_hash_table_lookup(detector->runners, &sample->thread->tid);
    SeenAccess rest[MOST_NEARBY];
    memcpy(rest, seen, count * sizeof *seen);
    while (count) count = note_line(detector, sample, runner, rest, count);
}

static bool is_convincing(Encounters encounters) {
    return encounters.met >= FEWEST_ENCOUNTERS &&
           encounters.met >= LEAST_OF_CHANCE * encounters.expected - sqrt(encounters.expected);
}

/* One line of many in a table is too seldom seen to be judged alone, and goes by all that its instruction uses. */
int64_t detector_judge(ContentionDetector *detector) {
    FOR_EACH_VALUE (CacheLine, line, detector->table->lines) {
        const PooledSite *site = g_hash_table_lookup(detector->sites, &line->code);
        const bool too_few = line->encounters.expected < 2 * FEWEST_ENCOUNTERS;
        const bool convincing = is_convincing(line->encounters) || (too_few && site && is_convincing(site->encounters));
        if (!convincing || line->contended < FEWEST_WAITS) line->contended = 0;
    }
    return detector->parallel;
}
