#include "replay/ipc_estimator.h"

#include "linux/clock.h"
#include "linux/memory.h"

#include <string.h>

#define MOST_UNEVEN 3.0 /* between pairs of samples: beyond this the loop has no one rate, or this is no counter */

enum {
    REMEMBERED = 16,
    STACK_WORDS = 256, /* of 32 bits, which is all of a counter that moves between two samples */
    PLACES = MAX_REGISTERS + STACK_WORDS,
    FEWEST_COUNTS = 12, /* between the samples: fewer would be too coarse */
    FEWEST_PAIRS = 3,
    LIVE_LOOKS = 7,
    LIVE_INTERVAL_US = 100,
};

typedef struct {
    uint32_t values[PLACES];
    uint64_t stack_pointer;
    size_t stack_words;
    double since_s; /* NAN if the thread did not simply run from the last one to this */
} Snapshot;

typedef struct {
    Snapshot snapshots[REMEMBERED];
    size_t count;
} RegisterHistory;

static const StateKind history_kind = {sizeof(RegisterHistory)};

/* How a register or stack word changed in the replay. */
typedef struct {
    uint32_t changes, first_step, last_step, shortest, longest;
    int32_t increment;
    bool erratic;
} Movement;

struct IpcEstimator {
    Snapshot start;
    uint32_t registers[MAX_REGISTERS], steps;
    uint64_t written; /* by the last step */
    Movement places[PLACES];
};

static void take_snapshot(Snapshot *snapshot, const Sample *sample) {
    for (int i = 0; i < MAX_REGISTERS; i++) snapshot->values[i] = sample->registers.general[i];
    snapshot->stack_pointer = sample->registers.general[register_roles.stack_pointer];
    snapshot->stack_words = MIN(sample->stack_bytes / sizeof(uint32_t), STACK_WORDS);
    memcpy(snapshot->values + MAX_REGISTERS, sample->stack, snapshot->stack_words * sizeof(uint32_t));
    snapshot->since_s = sample->unbroken && sample->kind == SAMPLE_USER ? sample->seconds : NAN;
}

void register_history_add(Thread *thread, const Sample *sample) {
    RegisterHistory *history = thread_state(thread, &history_kind);
    take_snapshot(&history->snapshots[history->count++ % REMEMBERED], sample);
}

IpcEstimator *ipc_estimator_create(const Sample *sample, const uint8_t red_zone[RED_ZONE_BYTES]) {
    IpcEstimator *estimator = g_new0(IpcEstimator, 1);
    take_snapshot(&estimator->start, sample);
    memcpy(estimator->registers, estimator->start.values, sizeof estimator->registers);
    uint32_t *stack = estimator->start.values + MAX_REGISTERS;
    memmove((char *)stack + RED_ZONE_BYTES, stack, STACK_WORDS * sizeof *stack - RED_ZONE_BYTES);
    memcpy(stack, red_zone, RED_ZONE_BYTES);
    estimator->start.stack_pointer -= RED_ZONE_BYTES;
    return estimator;
}

static void note_change(Movement *movement, uint32_t step) {
    const uint32_t interval = step - movement->last_step;
    if (movement->changes == 0) movement->first_step = step;
    if (movement->changes > 0) {
        movement->shortest = movement->changes == 1 ? interval : MIN(movement->shortest, interval);
        movement->longest = MAX(movement->longest, interval);
    }
    movement->last_step = step;
    movement->changes++;
}

void ipc_estimator_step(IpcEstimator *estimator, const Step *step, const uint64_t *addresses) {
    for (uint32_t slots = estimator->written; slots; slots &= slots - 1) {
        const int i = __builtin_ctz(slots);
        const int32_t increment = i < register_roles.count ? (uint32_t)step->general[i] - estimator->registers[i] : 0;
        if (!increment) continue;
        estimator->places[i].erratic |= estimator->places[i].changes && increment != estimator->places[i].increment;
        estimator->places[i].increment = increment;
        estimator->registers[i] = step->general[i];
        note_change(&estimator->places[i], estimator->steps);
    }
    estimator->written = step->instruction->writes;
    for (int i = 0; i < step->instruction->access_count; i++) {
        const MemoryAccess *access = &step->instruction->accesses[i];
        const uint64_t first = (addresses[i] - estimator->start.stack_pointer) / sizeof(uint32_t);
        for (uint64_t word = first; access->stores && word < first + (access->bytes + 3) / 4 && word < STACK_WORDS;
             word++)
            note_change(&estimator->places[MAX_REGISTERS + (size_t)word], estimator->steps);
    }
    estimator->steps++;
}

/* Stores are seen without their values, so a word's increment comes from where it ended up. The first store may have
 * put back the value that was there. */
static void find_stack_increments(IpcEstimator *estimator, pid_t sandbox) {
    uint32_t words[STACK_WORDS];
    const size_t count = memory_read(sandbox, estimator->start.stack_pointer, words, sizeof words) / sizeof *words;
    for (size_t i = 0; i < STACK_WORDS; i++) {
        Movement *movement = &estimator->places[MAX_REGISTERS + i];
        const int64_t moved = i < count ? (int32_t)(words[i] - estimator->start.values[MAX_REGISTERS + i]) : 0;
        movement->erratic = !movement->changes || !moved || moved % movement->changes;
        if (!movement->erratic) movement->increment = moved / movement->changes;
    }
}

static bool value_in(const IpcEstimator *estimator, const Snapshot *snapshot, size_t place, uint32_t *value) {
    const int64_t shift =
        (int64_t)(estimator->start.stack_pointer - snapshot->stack_pointer) / (int64_t)sizeof(uint32_t);
    const int64_t word = (int64_t)place - MAX_REGISTERS + shift;
    if (place >= MAX_REGISTERS && (word < 0 || word >= (int64_t)snapshot->stack_words)) return false;
    *value = snapshot->values[place < MAX_REGISTERS ? place : MAX_REGISTERS + (size_t)word];
    return true;
}

/* A counter that started again between two samples would seem slow. If it did, some slower counter has moved. */
static bool slower_places_stood_still(const IpcEstimator *estimator, size_t counter, const Snapshot *a,
                                      const Snapshot *b) {
    for (size_t place = 0; place < PLACES; place++) {
        uint32_t before, after;
        if (estimator->places[place].changes * 4 < estimator->places[counter].changes &&
            (int)place != register_roles.stack_pointer && value_in(estimator, a, place, &before) &&
            value_in(estimator, b, place, &after) && before != after)
            return false;
    }
    return true;
}

static double counts_per_second(const IpcEstimator *estimator, size_t counter, const RegisterHistory *history) {
    const int32_t increment = estimator->places[counter].increment;
    double counts = 0, seconds = 0, slowest = INFINITY, fastest = 0;
    int pairs = 0;
    for (size_t i = history->count - MIN(history->count, REMEMBERED) + 1; i < history->count; i++) {
        const Snapshot *a = &history->snapshots[(i - 1) % REMEMBERED], *b = &history->snapshots[i % REMEMBERED];
        uint32_t before, after;
        if (isnan(b->since_s) || !value_in(estimator, a, counter, &before) ||
            !value_in(estimator, b, counter, &after) || !slower_places_stood_still(estimator, counter, a, b))
            continue;
        const int64_t moved = (int32_t)(after - before);
        if (moved % increment || moved / increment < 0) return NAN;
        const double ticks = (double)moved / increment;
        counts += ticks;
        seconds += b->since_s;
        slowest = fmin(slowest, (ticks + 1) / b->since_s);
        fastest = fmax(fastest, (ticks - 1) / b->since_s);
        pairs++;
    }
    if (pairs < FEWEST_PAIRS || counts < FEWEST_COUNTS) return NAN;
    return fastest <= MOST_UNEVEN * slowest ? counts / seconds : 0;
}

/* A counter ticks evenly, or often enough to average out, from the start of the replay to its end. */
static bool is_counter(const Movement *movement, uint32_t steps) {
    const bool even = movement->changes >= 3 && movement->longest <= movement->shortest * 1.15;
    return !movement->erratic && (even || movement->changes >= 30) && movement->first_step <= 2 * movement->longest &&
           steps - movement->last_step <= 2 * movement->longest;
}

static double rate_from(const IpcEstimator *estimator, const RegisterHistory *history, size_t first_place,
                        size_t end_place) {
    double rate = NAN;
    uint32_t fewest_changes = UINT32_MAX; /* the slowest counter is the least likely to have wrapped */
    for (size_t place = first_place; history && place < end_place; place++) {
        const Movement *movement = &estimator->places[place];
        if (movement->changes >= fewest_changes || !is_counter(movement, estimator->steps)) continue;
        const double counts_per_s = counts_per_second(estimator, place, history);
        if (isnan(counts_per_s)) continue;
        rate = counts_per_s * (movement->last_step - movement->first_step) / (movement->changes - 1);
        fewest_changes = movement->changes;
    }
    return rate;
}

/* A counter that no sample holds can still be read in the running program. */
static double rate_in_red_zone(const IpcEstimator *estimator, pid_t tid) {
    const size_t end = MAX_REGISTERS + RED_ZONE_BYTES / sizeof(uint32_t);
    size_t counter = MAX_REGISTERS;
    while (counter < end && !is_counter(&estimator->places[counter], estimator->steps)) counter++;
    if (counter == end) return NAN;
    g_autofree RegisterHistory *live = g_new0(RegisterHistory, 1);
    for (double last_s = NAN; live->count < LIVE_LOOKS; g_usleep(LIVE_INTERVAL_US)) {
        Snapshot *snapshot = &live->snapshots[live->count++];
        snapshot->stack_pointer = estimator->start.stack_pointer;
        snapshot->stack_words = memory_read(tid, snapshot->stack_pointer, snapshot->values + MAX_REGISTERS,
                                            STACK_WORDS * sizeof(uint32_t)) /
                                sizeof(uint32_t);
        const double time_s = now_s();
        snapshot->since_s = time_s - last_s;
        last_s = time_s;
    }
    return rate_from(estimator, live, counter, end);
}

double ipc_estimator_finish(IpcEstimator *estimator, Thread *thread, pid_t sandbox) {
    find_stack_increments(estimator, sandbox);
    const double rate = rate_from(estimator, thread_state(thread, &history_kind), 0, PLACES);
    return isnan(rate) ? rate_in_red_zone(estimator, thread->tid) : rate;
}
