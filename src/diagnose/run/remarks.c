#include "diagnose/run/remarks.h"

#include "base/units.h"
#include "model/time_base.h"

#include <inttypes.h>
#include <string.h>

#define NOTABLE_PART 0.25 /* of the CPU time */
#define WORKER_PART 0.05  /* of the busiest thread's time: below that a thread only helps */
#define UNEVEN 1.5

static const char *const interpreters[] = {"python*",  "libpython*", "perl", "perl5*",  "libperl*", "ruby*",
                                           "libruby*", "php*",       "lua*", "liblua*", "bash",     "dash",
                                           "zsh",      "libtcl*",    "?awk", "libR.so"};
static const char *const engines[] = {"node", "libnode*", "libjvm.so"};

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
                                                  : "it could not be followed");
    else if (profile->lost_samples)
        texts_add(run->warnings, "%" PRId64 " samples were lost while cpuwhy was busy.", profile->lost_samples);
}

static bool is_named(const ModuleUse *module, const char *const *patterns, size_t count) {
    g_autofree char *name = g_filename_display_basename(module->path);
    for (size_t i = 0; i < count; i++)
        if (g_pattern_match_simple(patterns[i], name)) return true;
    return false;
}

static bool has_named_generated_code(const Profile *profile, const ModuleUse *module) {
    FOR_EACH (const HotPlace, hot, profile->functions)
        if (hot->where && hot->where->function && g_strcmp0(hot->where->module, module->path) == 0) return true;
    return false;
}

/* The interpreter's stalls are real, but the fixes for them are not the script's author's to make. */
static void redirect_advice(Run *run, const ModuleUse *module) {
    FOR_EACH (Finding, finding, run->findings) {
        const bool own_code = finding->source == SOURCE_ESTIMATED || g_str_equal(finding->cause, "allocator");
        if (!own_code || !finding->where || g_strcmp0(finding->where->module, module->path) != 0) continue;
        g_free(finding->advice);
        finding->advice =
            g_strdup(g_str_has_prefix(finding->cause, "memory") || g_str_equal(finding->cause, "tlb-miss")
                         ? "this is inside the interpreter, going over your objects: use fewer or more compact ones."
                         : "this is inside the interpreter: have it run less of your code.");
    }
}

static void observe_module(Run *run, const ModuleUse *module) {
    Profile *profile = run->profile;
    g_autofree char *name = g_path_get_basename(module->path);
    const double percent = 100 * fmin(ratio(module->seconds, cpu_seconds(profile)), 1);
    if (is_named(module, interpreters, G_N_ELEMENTS(interpreters))) {
        texts_add(profile->observations,
                  "%.0f%% of the CPU time is in the interpreter itself (%s). To find the lines of your "
                  "script, use that language's profiler.",
                  percent, name);
        redirect_advice(run, module);
    } else if (is_named(module, engines, G_N_ELEMENTS(engines))) {
        texts_add(profile->observations,
                  "%.0f%% of the CPU time is in the runtime itself (%s): its interpreter, compiler, "
                  "garbage collector and built-in functions.",
                  percent, name);
        redirect_advice(run, module);
    } else if (module->generated) {
        if (!has_named_generated_code(profile, module))
            texts_add(
                profile->observations,
                "%.0f%% of the CPU time is in generated code. For its names, ask for a perf map: "
                "node --perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, python -X perf.",
                percent);
    } else if (module->unoptimised_s > module->seconds / 2) {
        texts_add(profile->observations,
                  "%s was built without optimisation. Build it with -O2 before you act on anything else.", name);
    } else if (!module->has_lines && !module->runtime && !module->problem) {
        texts_add(profile->observations, "%s has no line numbers. Build it with -g, or install its debug package.",
                  name);
    }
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
    const bool locked =
        run->findings->len && g_str_equal(((Finding *)run->findings->pdata[0])->cause, "lock-contention");
    if (profile->serial_s > NOTABLE_PART * profile->window_s && !locked) {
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
    if (bytes > room / 2)
        texts_add(
            run->profile->observations,
            "Its time is spread thinly, as if evenly over %s of code (L1i holds %s). Such programs often wait for "
            "instructions; cpuwhy stat --topdown would tell, given counters, and profile-guided optimisation is the "
            "usual cure.",
            format_bytes(bytes).text, format_bytes(room).text);
}

void observe_program(Run *run) {
    observe_sprawl(run);
    FOR_EACH (const ModuleUse, module, run->profile->modules)
        if (module->seconds > NOTABLE_PART * active_seconds(run)) observe_module(run, module);
    observe_threads(run);
}
