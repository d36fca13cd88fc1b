#include "diagnose/run/confidence.h"

#include <inttypes.h>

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

/* Where no samples point at the stall, the claim is only as good as the model. Samples can show that a stall is longer
 * than the model has it, but one that is far shorter is of another kind. */
static void weigh_model(const Attribution *largest, Finding *finding) {
    const Loop *loop = largest->loop;
    const bool sampled = largest->rule->sampled_s;
    if (!largest->loop_gain) return;
    if (fmax(sampled ? 0 : largest->misfit, 1 / largest->misfit) > thresholds.worst_fit) {
        texts_add(finding->evidence, "The model fits badly: it gives %s cycles for an iteration, and %s were measured.",
                  format_rounded(loop->with_misses).text, format_rounded(loop->cycles).text);
        doubt(finding, try_the_fix);
    } else if (!sampled && largest->loop_gain < thresholds.least_simulated_gain) {
        texts_add(finding->evidence, "So small a part of the loop's time is within the error of the model.");
        doubt(finding, try_the_fix);
    }
}

/* A replay that reads memory late may go where the program never did. Then the program's own samples must bear it out:
 * by a counter that moves as the replay's does, by the addresses in their registers, or by landing after the branch. */
static bool is_borne_out(const Attribution *largest) {
    const Site *site = largest->site;
    return largest->borne_out || !(largest->loop->verified <= 0) || largest->loop->cycles > 0 ||
           largest->loop->bulk_s > largest->loop->seconds / 2 ||
           (site && (largest->rule->sampled_s || largest->rule->attribute_loop) &&
            (site->branch || (site->access && (site->access->reach_bytes > 0 || site->access->sharing))));
}

static void weigh_simulation(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const int64_t replays = diagnosis->profile->replays;
    if (replays < thresholds.fewest_replays) {
        texts_add(finding->evidence, "This rests on only %" PRId64 " instruction trace%s.", MAX(replays, 1),
                  replays > 1 ? "s" : "");
        doubt(finding, run_longer);
    }
    if (!is_borne_out(largest)) {
        texts_add(finding->evidence, "No trace of this code could be checked against the program.");
        doubt(finding, try_the_fix);
    }
    if (costs_are_guessed(diagnosis->costs)) {
        texts_add(finding->evidence,
                  "The costs of this CPU were neither known nor measured, so are those of a generic core.");
        doubt(finding, try_the_fix);
    }
    weigh_model(largest, finding);
}

void weigh_evidence(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const double samples = samples_behind(diagnosis, largest, finding);
    if (samples < thresholds.fewest_samples) {
        texts_add(finding->evidence, "This rests on only about %.0f sample%s.", fmax(samples, 1),
                  samples < 1.5 ? "" : "s");
        doubt(finding, run_longer);
    }
    if (largest->loop) weigh_simulation(diagnosis, largest, finding);
}
