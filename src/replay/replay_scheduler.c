#include "replay/replay_scheduler.h"

#include "arch/probes.h"
#include "arch/stepper.h"
#include "base/reals.h"
#include "linux/clock.h"

#include <string.h>

#define FIRST_CREDIT_S 0.012
#define MOST_CREDIT_S 0.03
#define EARLY_S 1.5          /* the share of time for replays falls off after this */
#define FIRST_REPLAY_S 0.012 /* of the program's CPU time; before that it is usually still starting */
#define FRESH_S 0.0004       /* a sample older than this is worth waiting for the next */
#define STALE_S 0.02
#define WINDOWS_CEASED_S 0.15
#define CLOCK_PROBE_INTERVAL_S 0.05

enum { ENOUGH_REPLAYS = 4, FEWEST_USEFUL_STEPS = 2000 };

struct ReplayScheduler {
    Replayer *replayer;
    double credit_s;                  /* of cpuwhy's own time, that replays may use */
    double novelty;                   /* the share of recent samples in code that few replays have reached */
    double topped_up_s, next_clock_s; /* the first is an age */
    double offered_s;                 /* when a sample was last worth replaying */
    double window_s;                  /* and when a window was */
    GArray *clocks;
    bool due, several_running, starved;
    size_t kept_samples;
    uint64_t kept_image;                /* of the process that the candidate is kept for until it ends, or 0 */
    pid_t last_replayed, candidate_tid; /* the second is 0 while there is none */
    VerifiedWindow *window;             /* or NULL */
    bool misses_only;
    Sample candidate; /* it points to the two below */
    ThreadExtras extras;
    uint8_t stack[MOST_STACK_BYTES];
};

ReplayScheduler *replay_scheduler_create(Replayer *replayer) {
    ReplayScheduler *scheduler = g_new0(ReplayScheduler, 1);
    scheduler->replayer = replayer;
    scheduler->credit_s = FIRST_CREDIT_S;
    scheduler->novelty = 1;
    scheduler->clocks = reals_create();
    return scheduler;
}

void replay_scheduler_destroy(ReplayScheduler *scheduler) {
    g_clear_pointer(&scheduler->window, verified_window_destroy);
    g_array_unref(scheduler->clocks);
    g_free(scheduler);
}

static void keep_candidate(ReplayScheduler *scheduler, const Sample *sample) {
    scheduler->candidate_tid = sample->thread->tid;
    scheduler->kept_image = 0;
    scheduler->candidate = *sample;
    scheduler->candidate.record = NULL;
    scheduler->candidate.stack = memcpy(scheduler->stack, sample->stack, sample->stack_bytes);
    if (sample->extras)
        scheduler->candidate.extras = memcpy(&scheduler->extras, sample->extras, sizeof scheduler->extras);
}

/* Threads take turns to be replayed, since sharing shows only between two of them. */
void replay_scheduler_offer(ReplayScheduler *scheduler, const Sample *sample, const InstructionStats *stats) {
    const pid_t tid = sample->thread->tid;
    if (scheduler->candidate_tid == tid) scheduler->candidate_tid = 0;
    if (!stats) return;
    scheduler->offered_s = now_s();
    scheduler->novelty += ((stats->replays < ENOUGH_REPLAYS) - scheduler->novelty) / 32;
    const bool had_its_turn = tid == scheduler->last_replayed && scheduler->several_running && g_random_int_range(0, 8);
    if (scheduler->starved && !replayer_results(scheduler->replayer)->replays &&
        stats->time->samples >= scheduler->kept_samples) {
        keep_candidate(scheduler, sample);
        scheduler->kept_image = sample->thread->process->image;
        scheduler->kept_samples = stats->time->samples;
    }
    const bool awaits_window = stats->verified_executions && !scheduler->several_running &&
                               scheduler->offered_s - scheduler->window_s < WINDOWS_CEASED_S;
    if (scheduler->due && !had_its_turn && !awaits_window && now_s() - sample->time_s < STALE_S)
        keep_candidate(scheduler, sample);
}

void replay_scheduler_offer_window(ReplayScheduler *scheduler, VerifiedWindow *window, bool misses_only) {
    g_clear_pointer(&scheduler->window, verified_window_destroy);
    scheduler->window = window;
    scheduler->misses_only = misses_only;
    scheduler->window_s = window->time_s;
}

static ReplayLength length_for(const ReplayConditions *conditions) {
    const double least_s = FEWEST_USEFUL_STEPS * stepper_step_s;
    if (!conditions->spare_cpu) return (ReplayLength){fmax(0.003, least_s), 6000, 40000};
    return (ReplayLength){fmax(conditions->by_ptrace ? 0.01 : 0.02, least_s), 30000, MOST_REPLAY_STEPS};
}

static double spent_seconds(const ReplayScheduler *scheduler) {
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID) + replayer_sandbox_s(scheduler->replayer);
}

static void replay(ReplayScheduler *scheduler, const ReplayConditions *conditions) {
    const double start_s = now_s(), spent_s = spent_seconds(scheduler);
    if (scheduler->candidate_tid) {
        replayer_run(scheduler->replayer, scheduler->candidate_tid, &scheduler->candidate, length_for(conditions));
        scheduler->last_replayed = scheduler->candidate_tid;
    } else {
        g_autoptr(VerifiedWindow) window = g_steal_pointer(&scheduler->window);
        replayer_run_verified(scheduler->replayer, window, length_for(conditions), scheduler->misses_only);
    }
    if (start_s >= scheduler->next_clock_s) { /* the core is awake and at speed now, as the program's is */
        const double clock_hz = probe_steady_clock_hz();
        g_array_append_val(scheduler->clocks, clock_hz);
        scheduler->next_clock_s = start_s + CLOCK_PROBE_INTERVAL_S * (1 + scheduler->clocks->len / 16.0);
    }
    scheduler->credit_s -= fmax(spent_seconds(scheduler) - spent_s, 0);
}

static void top_up(ReplayScheduler *scheduler, const ReplayConditions *conditions) {
    const double crowded_share = (0.025 + 0.04 * scheduler->novelty) / (conditions->sparing ? 8 : 1);
    const double early_share = conditions->spare_cpu ? 0.12 + 0.5 * scheduler->novelty : crowded_share;
    const double share = early_share * fmax(fmin(1, EARLY_S / conditions->age_s), 0.1);
    scheduler->credit_s =
        fmin(scheduler->credit_s + share * (conditions->age_s - scheduler->topped_up_s), MOST_CREDIT_S);
    scheduler->topped_up_s = conditions->age_s;
}

double replay_scheduler_work(ReplayScheduler *scheduler, const ReplayConditions *conditions) {
    scheduler->starved = conditions->starved;
    if (conditions->starved) {
        scheduler->due = false;
        scheduler->candidate_tid = 0;
        return INFINITY;
    }
    const bool can_be_fresher = !conditions->by_ptrace && conditions->spare_cpu;
    const bool takes_window = scheduler->window && scheduler->credit_s > 0 && conditions->spare_cpu;
    if (takes_window || (can_be_fresher && now_s() - scheduler->candidate.time_s >= FRESH_S))
        scheduler->candidate_tid = 0;
    if (takes_window || scheduler->candidate_tid) replay(scheduler, conditions);
    scheduler->candidate_tid = 0;
    scheduler->several_running = conditions->running > 1;
    top_up(scheduler, conditions);
    scheduler->due = scheduler->credit_s > 0 && conditions->user_s >= FIRST_REPLAY_S &&
                     now_s() - scheduler->offered_s < 5 * STALE_S && replayer_ready(scheduler->replayer);
    return scheduler->due && conditions->running && can_be_fresher ? FRESH_S / 2 : INFINITY;
}

void replay_scheduler_part(ReplayScheduler *scheduler, const Thread *last) {
    if (scheduler->kept_image != last->process->image || replayer_results(scheduler->replayer)->replays) return;
    scheduler->candidate_tid = last->tid;
    for (int i = 0; i < ENOUGH_REPLAYS; i++) replay(scheduler, &(ReplayConditions){0});
    scheduler->candidate_tid = 0;
}

double replay_scheduler_clock_hz(ReplayScheduler *scheduler) {
    return reals_quantile(scheduler->clocks, 2.0 / 3);
}
