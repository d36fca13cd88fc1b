#include "diagnose/run/remarks.h"

#include "base/units.h"
#include "diagnose/run/thresholds.h"
#include "model/time_base.h"

#include <inttypes.h>
#include <string.h>

#define NOTABLE_PART 0.25 /* of the CPU time */
#define WORKER_PART 0.05  /* of the busiest thread's time: below that a thread only helps */
#define UNEVEN 1.5

static double cpu_seconds(const Profile *profile) {
    return profile->own_s + profile->kernel_s;
}

/* Other work on the machine must not hide what is true of the program. */
static double active_seconds(const Run *run) {
    return cpu_seconds(run->profile) + run->profile->blocked_s;
}

static void warn_of_too_little(Run *run) {
    const Profile *profile = run->profile;
    const bool delayed = profile->start_s > SHORTEST_RUN_S / 10;
    if (!(profile->window_s >= SHORTEST_RUN_S))
        texts_add(run->warnings, "Under %s is too short to judge. %s%s.", format_seconds(SHORTEST_RUN_S).text,
                  profile->attached == UNKNOWN ? "Give it more work" : "Watch it for longer",
                  delayed ? ", or use a shorter --delay" : "");
    else if (!profile->focus)
        texts_add(run->warnings, "None of its time could be measured.");
    else if (judged_seconds(run) > 0)
        texts_add(run->warnings, "Too little time was in %s to judge. Threads that it starts are not below it.",
                  profile->focus);
    else if (profile->method == METHOD_NONE || profile->no_stop)
        texts_add(run->warnings, "--focus needs samples, and none could be taken: %s.",
                  profile->no_stop ?: "--no-stop forbids ptrace");
    else
        texts_add(run->warnings, "No sample was in or below %s. Check its name, and that the program has symbols.",
                  profile->focus);
}

void warn_of_gaps(Run *run) {
    const Profile *profile = run->profile;
    FOR_EACH (const char, problem, profile->runtime_problems) texts_add(run->warnings, "%s", problem);
    if (is_idle(run)) return;
    if (is_too_short(run)) {
        warn_of_too_little(run);
        return;
    }
    if (profile->no_replay)
        texts_add(run->warnings, "No instruction could be traced (%s), so stalls in its own code are not diagnosed.",
                  profile->no_replay);
    if (profile->unseen_s > NOTABLE_PART * active_seconds(run))
        texts_add(run->warnings, "%.0f%% of its CPU time was not sampled: %s.",
                  100 * ratio(profile->unseen_s, cpu_seconds(profile)),
                  profile->no_stop
                      ?: profile->method == METHOD_NONE ? "--no-stop forbids ptrace, so its own code is not diagnosed"
                     : profile->process_count > 1 ? "some processes were too short-lived, or could not be followed"
                     : profile->method == METHOD_PTRACE && profile->kernel_s > profile->unseen_s / 2
                         ? "a thread that makes many system calls is nearly always stopped in one"
                         : "it could not be followed");
    else if (profile->no_stop && profile->method == METHOD_PERF)
        texts_add(run->warnings, "Not all of it was sampled: %s.", profile->no_stop);
    else if (profile->lost_samples)
        texts_add(run->warnings, "%" PRId64 " samples were lost while cpuwhy was busy.", profile->lost_samples);
}

static bool has_named_generated_code(const Profile *profile, const ModuleUse *module) {
    FOR_EACH (const HotPlace, hot, profile->functions)
        if (hot->where && hot->where->function && g_strcmp0(hot->where->module, module->path) == 0) return true;
    return false;
}

static void observe_module(Run *run, const ModuleUse *module) {
    Profile *profile = run->profile;
    g_autofree char *name = g_path_get_basename(module->path);
    if (module->generated && !has_named_generated_code(profile, module) && !profile->runtime_problems->len)
        texts_add(profile->observations,
                  "%.0f%% of the CPU time is in generated code that has no names. A perf map or a jitdump file would "
                  "give them.",
                  100 * fmin(ratio(module->seconds, cpu_seconds(profile)), 1));
    else if (!module->has_lines && !module->runtime && !module->problem && !module->generated &&
             !place_is_installed(&(Place){.module = module->path}))
        texts_add(profile->observations, "%s has no line numbers. Build it with -g.", name);
}

/* The others wait on their pipes for a stage that hardly does. */
static void observe_pipeline(Run *run) {
    const ProcessUse *slowest = run->processes->len ? run->processes->pdata[0] : NULL;
    const double window_s = run->profile->window_s;
    if (!slowest || slowest->count > 1 || slowest->pipe_s > 0.2 * slowest->elapsed_s || slowest->cpu_s < window_s / 3)
        return;
    g_autoptr(GString) waiting = g_string_new(NULL);
    FOR_EACH (const ProcessUse, use, run->processes)
        if (use != slowest && use->count == 1 && use->pipe_s > window_s / 2)
            g_string_append_printf(waiting, "%s%s", waiting->len ? ", " : "", use->command);
    if (waiting->len)
        texts_add(run->profile->observations,
                  "%s sets the pace of the pipeline: %s waited on a pipe for most of the run. Only a faster or "
                  "parallel %s will help.",
                  slowest->command, waiting->str, slowest->command);
}

static void observe_balance(Profile *profile) {
    const ThreadUse *busiest = profile->threads->pdata[0], *idlest = busiest;
    FOR_EACH (const ThreadUse, thread, profile->threads)
        if (thread->process == busiest->process && thread->cpu_s >= WORKER_PART * busiest->cpu_s) idlest = thread;
    if (busiest->cpu_s > UNEVEN * idlest->cpu_s && profile->serial_s > 0.15 * profile->window_s)
        texts_add(profile->observations,
                  "The work is uneven: thread %" PRId64 " ran for %s, and thread %" PRId64 " for only %s.", busiest->id,
                  format_seconds(busiest->cpu_s).text, idlest->id, format_seconds(idlest->cpu_s).text);
}

static void observe_threads(Run *run) {
    Profile *profile = run->profile;
    if (profile->threads->len < 2 || profile->parallel_s < 0.1 * profile->window_s ||
        starvation_of(run).total_s > NOTABLE_PART * judged_seconds(run))
        return;
    const char *first = run->findings->len ? ((Finding *)run->findings->pdata[0])->cause : "";
    const bool explained =
        cause_is(first, "lock-contention") || cause_is(first, "serial-phase") || cause_is(first, "load-imbalance");
    if (explained || run->runtime_work->len || profile->process_count > 1 || !isnan(profile->idle_s)) return;
    if (profile->serial_s > NOTABLE_PART * profile->window_s) {
        g_autofree char *where = profile->serial ? place_label(profile->serial) : NULL;
        texts_add(profile->observations,
                  "For %.0f%% of the run only one thread worked, so more CPUs could gain at most %.1fx.%s%s",
                  100 * profile->serial_s / profile->window_s, profile->window_s / profile->serial_s,
                  where ? " Its hottest line: " : "", where ?: "");
    }
    observe_balance(profile);
    if (profile->ready_s - starvation_of(run).total_s > NOTABLE_PART * cpu_seconds(profile))
        texts_add(profile->observations,
                  "It fills the machine: on average %.1f more threads were ready than there were CPUs for.",
                  profile->ready_s / profile->window_s);
}

/* Replays of such programs are mostly too short to put a cost on it. */
static void observe_sprawl(Run *run) {
    const double bytes = run->profile->sampled_code_bytes, room = geometry_of(run->machine).l1_code_bytes;
    FOR_EACH (const Finding, finding, run->findings)
        if (g_str_equal(finding->cause, "frontend") && finding->share > NOTABLE_PART / 2) return;
    const HotPath *first = run->hot_paths->len ? run->hot_paths->pdata[0] : NULL;
    const char *language = first ? place_language(first->where) : NULL;
    const bool compiled_by_user =
        !first || (first->where && !place_is_installed(first->where) && (!language || strchr("CR", *language)));
    if (bytes > room / 2 && compiled_by_user)
        texts_add(
            run->profile->observations,
            "Its time is spread thinly, as if evenly over %s of code (L1i holds %s). Such programs often wait for "
            "instructions; cpuwhy stat --topdown would tell, given counters, and profile-guided optimisation is the "
            "usual cure.",
            format_bytes(bytes).text, format_bytes(room).text);
}

static double sum_of_shares(const GPtrArray *findings) {
    double sum = 0;
    FOR_EACH (const Finding, finding, findings) sum += fmax(finding->share, 0);
    return sum;
}

static void observe_unexplained(Run *run) {
    const Finding *first = run->findings->len ? run->findings->pdata[0] : NULL;
    const double rest = 1 - sum_of_shares(run->findings);
    if (first && first->share >= NOTABLE_SHARE && rest > thresholds.notable_rest)
        texts_add(run->profile->observations,
                  "No cause was found for about %.0f%% of the time, which may simply be the work.", 100 * rest);
}

void observe_program(Run *run) {
    observe_unexplained(run);
    observe_pipeline(run);
    observe_sprawl(run);
    FOR_EACH (const ModuleUse, module, run->profile->modules)
        if (module->seconds > NOTABLE_PART * active_seconds(run)) observe_module(run, module);
    observe_threads(run);
}
