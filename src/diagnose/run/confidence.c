#include "diagnose/run/confidence.h"

#include "diagnose/run/misses.h"

#include <inttypes.h>

#define FEWEST_SAMPLES 16.0 /* a count of these has a standard error of a quarter */
#define MODEL_TOO_SLOW 2.0  /* times the measured cycles: no core beats its own latencies by so much */
#define MODEL_TOO_FAST 6.0  /* a busy sibling thread makes 2, and a loaded memory system 3 */

enum { FEWEST_REPLAYS = 3 }; /* fewer may all have met one unusual stretch of the data */

static const char run_longer[] = "give it more work, or watch it for longer.";
static const char try_the_fix[] = "make the change, and time both versions with cpuwhy diff.";

static void doubt(Finding *finding, const char *settle) {
    finding->confidence = CONFIDENCE_POSSIBLE;
    if (!finding->settle) finding->settle = g_strdup(settle);
}

/* NAN for time that is not known from samples of a running thread. */
static double samples_behind(const Diagnosis *diagnosis, const Attribution *largest, const Finding *finding) {
    const Profile *profile = diagnosis->profile;
    const ActivityUse *activity = largest->activity;
    const bool on_cpu =
        largest->loop || (activity && activity->kind < ACTIVITY_LOCKED_OUT && activity->source == SOURCE_SAMPLED) ||
        (largest->path && largest->path->waiting_s + largest->path->brief_s < largest->path->seconds / 2);
    if (!on_cpu || !profile->events->len) return NAN;
    const double part = ratio(finding->share * diagnosis->total_s, profile->own_s + profile->kernel_s);
    return ((const SampledEvent *)profile->events->pdata[0])->samples * fmin(part, 1);
}

/* Misses are only estimated, so they may make the model too fast but are not held against it as too slow. */
static void weigh_model(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const double core = largest->rule->stage == STAGE_CORE ? loop->model.hazards : 0;
    const double whole = loop->model.mispredicts + loop_miss_cycles(diagnosis, loop);
    const bool too_slow = core > MODEL_TOO_SLOW * loop->cycles;
    const bool too_fast = largest->site && !largest->site->branch && loop->fewest_cycles > MODEL_TOO_FAST * whole &&
                          largest->rule->stage == STAGE_CORE;
    if (!too_slow && !too_fast) return;
    texts_add(finding->evidence, "The model fits badly: it gives %s cycles for an iteration, and %s were measured.",
              format_rounded(too_slow ? core : whole).text, format_rounded(loop->cycles).text);
    doubt(finding, try_the_fix);
}

/* A replay that reads memory late may go where the program never did. Then the program's own samples must bear it out:
 * by a counter that moves as the replay's does, by the addresses in their registers, or by landing after the branch. */
static bool is_borne_out(const Attribution *largest) {
    const Site *site = largest->site;
    return !(largest->loop->verified <= 0) || largest->loop->cycles > 0 ||
           largest->loop->bulk_s > largest->loop->seconds / 2 ||
           (site && largest->rule->stage == STAGE_WAITS &&
            (site->branch || (site->access && (site->access->reach_bytes > 0 || site->access->sharing))));
}

static void weigh_simulation(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const int64_t replays = diagnosis->profile->replays;
    if (replays < FEWEST_REPLAYS) {
        texts_add(finding->evidence, "This rests on only %" PRId64 " instruction trace%s.", MAX(replays, 1),
                  replays > 1 ? "s" : "");
        doubt(finding, run_longer);
    }
    if (!is_borne_out(largest)) {
        texts_add(finding->evidence, "No trace of this code could be checked against the program.");
        doubt(finding, try_the_fix);
    }
    if (diagnosis->costs->generic) {
        texts_add(finding->evidence, "cpuwhy has no costs for this CPU, and used those of a generic core.");
        doubt(finding, try_the_fix);
    }
    weigh_model(diagnosis, largest, finding);
}

void weigh_evidence(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const double samples = samples_behind(diagnosis, largest, finding);
    if (samples < FEWEST_SAMPLES) {
        texts_add(finding->evidence, "This rests on only about %.0f sample%s.", fmax(samples, 1),
                  samples < 1.5 ? "" : "s");
        doubt(finding, run_longer);
    }
    if (largest->loop && largest->rule->attribute_loop && !largest->path && !largest->activity)
        weigh_simulation(diagnosis, largest, finding);
}
