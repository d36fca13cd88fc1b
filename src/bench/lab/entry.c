#include "bench/lab/entry.h"

#include "linux/clock.h"

/* Short enough to fit between interrupts and between a sibling's bursts; a thousand times the cost of the clock. */
#define LOOP_S 50e-6

/* Long enough for threads that share a CPU to be preempted several times, and never so short that waking them is most
 * of it. */
#define LONGEST_CONTEST_S 0.03
#define SHORTEST_CONTEST_S 0.001

static LabEntry *add_entry(Lab *lab, const char *name, double x, const void *setup, size_t size) {
    LabEntry *entry = g_new(LabEntry, 1);
    *entry = (LabEntry){condition_add(lab->experiment, name, x), .setup = g_memdup2(setup, size)};
    for (int batch = 0; batch < BATCHES; batch++) entry->batches[batch] = trials_create();
    g_ptr_array_add(lab->entries, entry);
    return entry;
}

Condition *lab_add_loop(Lab *lab, const char *name, double x, LabLoop loop, const void *setup, size_t size) {
    LabEntry *entry = add_entry(lab, name, x, setup, size);
    entry->loop = loop;
    return entry->condition;
}

Condition *lab_add_contest(Lab *lab, const char *name, double x, LabContest contest, const void *setup, size_t size) {
    LabEntry *entry = add_entry(lab, name, x, setup, size);
    entry->contest = contest;
    return entry->condition;
}

void entry_destroy(void *pointer) {
    LabEntry *entry = pointer;
    for (int batch = 0; batch < BATCHES; batch++) trials_destroy(entry->batches[batch]);
    g_free(entry->setup);
    g_free(entry);
}

void entry_warm(const LabEntry *entry, int batch) {
    if (entry->loop) entry->loop(entry->setup, batch, entry->warming);
}

Effort entry_run(const LabEntry *entry, int batch) {
    if (entry->contest) return entry->contest(entry->setup, entry->seconds);
    const double start = now_s(), units = entry->loop(entry->setup, batch, entry->repeats);
    return (Effort){units, now_s() - start};
}

static bool long_enough(const LabEntry *entry) {
    for (int attempt = 0; attempt < 3; attempt++) /* an interrupt can make any one look long */
        if (entry_run(entry, 0).seconds < LOOP_S) return false;
    return true;
}

void entry_calibrate(LabEntry *entry, uint64_t training, double longest_s) {
    entry->seconds = CLAMP(longest_s, SHORTEST_CONTEST_S, LONGEST_CONTEST_S);
    if (!entry->loop) return;
    for (entry->repeats = 1; !long_enough(entry);) entry->repeats += entry->repeats / 2 + 1;
    entry->warming = MAX(entry->repeats / 8 + 1, training);
}

void entry_spreads(const LabEntry *entry, Spread *ns, Spread *cycles) {
    double batch_ns[BATCHES], batch_cycles[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        const Timing timing = trials_timing(entry->batches[batch]);
        batch_ns[batch] = entry->loop ? timing.ns.least : timing.ns.median;
        batch_cycles[batch] = entry->loop ? timing.best_cycles : NAN;
    }
    *ns = spread_of(batch_ns, BATCHES);
    *cycles = spread_of(batch_cycles, BATCHES);
}
