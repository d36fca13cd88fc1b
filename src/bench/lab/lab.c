#include "bench/lab/entry.h"

#include "arch/probes.h"
#include "base/reals.h"
#include "count/basic.h"
#include "linux/clock.h"

#define AGREEMENT 1.05       /* between the ends of every spread, to finish early */
#define EARLIEST_END 0.4     /* of the budget: a sibling may be steadily busy for a second or two */
#define COUNTING_SHARE 0.15  /* of the budget, kept back where there are counters */
#define CLOCK_PERIOD_S 2e-3  /* between readings of the clock, which cost as much as two trials */
#define WIDTH_PERIOD_S 5e-4  /* and of the core's width */
#define PATIENCE_S 5e-3      /* the longest wait for a sibling thread to fall quiet */
#define NARROWED 0.8         /* of the best width seen: a busy sibling halves it */
#define QUIETER_MOMENTS 0.99 /* the quantile of the width that the best trials can be expected to have met */

typedef struct {
    Lab *lab;
    double start_s, budget_s;
    int64_t rounds;
    double readings_hz[2], clock_read_s;
    double best_nops_per_s, width_read_s;
    GArray *nops_per_cycle;
} Sitting;

/* The higher of the last two readings: an interrupt can only lower one. */
static double clock_hz(Sitting *sitting) {
    if (now_s() - sitting->clock_read_s > CLOCK_PERIOD_S) {
        sitting->readings_hz[1] = sitting->readings_hz[0] ?: probe_clock_hz();
        sitting->readings_hz[0] = probe_clock_hz();
        sitting->clock_read_s = now_s();
    }
    return fmax(sitting->readings_hz[0], sitting->readings_hz[1]);
}

/* Where the core's other thread is seldom idle, its idle moments are too few to be left to chance: waiting for them
 * hands them to each condition and batch in turn. The first rounds, which no budget cuts short, do not wait. */
static void await_whole_core(Sitting *sitting) {
    const double start = now_s(), patience_s = sitting->rounds < BATCHES ? 0 : PATIENCE_S;
    if (start - sitting->width_read_s < WIDTH_PERIOD_S) return;
    const double hz = clock_hz(sitting);
    double nops_per_s;
    do {
        nops_per_s = probe_nops_per_s();
        sitting->best_nops_per_s = fmax(sitting->best_nops_per_s, nops_per_s);
        sitting->width_read_s = now_s();
    } while (nops_per_s < NARROWED * sitting->best_nops_per_s && sitting->width_read_s - start < patience_s);
    reals_add(sitting->nops_per_cycle, nops_per_s / hz);
}

static void take_round(Sitting *sitting) {
    const int batch = (int)(sitting->rounds++ % BATCHES);
    FOR_EACH (LabEntry, entry, sitting->lab->entries) {
        if (entry->loop) await_whole_core(sitting);
        const double hz = entry->loop ? clock_hz(sitting) : NAN;
        entry_warm(entry, batch);
        const Effort effort = entry_run(entry, batch);
        if (effort.units <= 0) continue;
        trials_add(entry->batches[batch], effort.seconds * 1e9 / effort.units, hz);
        entry->condition->trials++;
    }
}

static bool batches_agree(const Lab *lab) {
    FOR_EACH (const LabEntry, entry, lab->entries) {
        Spread ns, cycles;
        entry_spreads(entry, &ns, &cycles);
        if (!(ns.high <= AGREEMENT * ns.low)) return false;
    }
    return true;
}

static double share_spent(const Sitting *sitting) {
    return (now_s() - sitting->start_s) / sitting->budget_s;
}

static void show_progress(const Sitting *sitting) {
    g_autofree char *note = g_strdup_printf("%" G_GINT64_FORMAT " rounds", sitting->rounds);
    const double share = fmin(share_spent(sitting), (double)sitting->rounds / BATCHES);
    if (sitting->lab->progress) sitting->lab->progress(fmin(share, 0.99), note);
}

static void take_rounds(Sitting *sitting) {
    for (double next_look = EARLIEST_END, last_round = 0;;) {
        const double before = share_spent(sitting);
        if (sitting->rounds >= BATCHES && before + last_round > 1) return;
        if (sitting->rounds >= BATCHES && before >= next_look) {
            if (batches_agree(sitting->lab)) return;
            next_look += 0.1;
        }
        take_round(sitting);
        last_round = share_spent(sitting) - before;
        show_progress(sitting);
    }
}

static void note_figures(const Sitting *sitting) {
    Experiment *experiment = sitting->lab->experiment;
    FOR_EACH (const LabEntry, entry, sitting->lab->entries) {
        Spread ns, cycles;
        entry_spreads(entry, &ns, &cycles);
        GPtrArray *figures = entry->condition->figures;
        quantity_add(figures, "ns", ns.median, ns.low, ns.high, SOURCE_COUNTED);
        if (entry->loop) quantity_add(figures, "cycles", cycles.median, cycles.low, cycles.high, SOURCE_ESTIMATED);
    }
    experiment->nops_per_cycle = reals_quantile(sitting->nops_per_cycle, QUIETER_MOMENTS);
    experiment->method = g_strdup_printf(
        "The conditions took turns for %" G_GINT64_FORMAT
        " rounds, dealt into %d batches. A batch gives its best trial "
        "of one thread, or its median trial of several. A figure is the median of the batches, and its spread leaves "
        "out only the highest and the lowest. Cycles are the time multiplied by a clock measured alongside.",
        sitting->rounds, BATCHES);
}

static void measure_pinned(void *context) {
    Lab *lab = context;
    const char *uncounted = NULL;
    const bool counters = !lab->uncounted && counters_probe(&uncounted) == COUNTERS_WORK;
    g_autoptr(GArray) widths = reals_create();
    Sitting sitting = {lab, now_s(), lab->budget_s * (counters ? 1 - COUNTING_SHARE : 1), .nops_per_cycle = widths};
    /* Starting and stopping the threads takes time too, so a contest gets half of its turn. */
    const double longest_s = sitting.budget_s / (2.0 * BATCHES * lab->entries->len);
    FOR_EACH (LabEntry, entry, lab->entries) entry_calibrate(entry, lab->training, longest_s);
    take_rounds(&sitting);
    note_figures(&sitting);
    if (counters)
        entries_count(lab);
    else
        lab->experiment->uncounted = g_strdup(uncounted);
    if (lab->progress) lab->progress(1, NULL);
}

bool lab_measure(Lab *lab, GError **error) {
    const int cpu = cpus_first(lab->cpus);
    if (!lab->experiment->cpus) lab->experiment->cpus = g_strdup_printf("%d", cpu);
    return cpus_call_on(cpu, measure_pinned, lab) || fail(error, "cannot pin a thread to CPU %d", cpu);
}
