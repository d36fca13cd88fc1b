#include "bench/known_loops.h"
#include "cli/goal.h"
#include "jobs/counter_check.h"
#include "jobs/machine.h"
#include "linux/files.h"
#include "model/counter_check.h"
#include "render/counter_check.h"
#include "render/machine.h"

#define TRIAL_S 2.0
#define COUNTERS_FILE "cpuwhy-counters.json"

typedef struct {
    Goal goal;
    const char *sysroot;
    const char *duration;
    bool counters;
    const char *known_loop;
} CheckSettings;

bool option_goal(const char *value, void *member, GError **error) {
    for (Goal goal = 0; goal < GOAL_COUNT; goal++) {
        if (g_ascii_strcasecmp(value, goal_names[goal]) != 0) continue;
        *(Goal *)member = goal;
        return true;
    }
    return fail(error, "'%s' is not repeatable, latency or throughput", value);
}

static const Option options[] = {
    GOAL_OPTION(CheckSettings),
    {"duration", 0, "TIME", option_text, offsetof(CheckSettings, duration),
     "how long to measure (2s); 0 judges only the settings"},
    {"sysroot", 0, "DIR", option_text, offsetof(CheckSettings, sysroot), "judge the settings in an unpacked snapshot"},
    {"counters", 0, NULL, option_flag, offsetof(CheckSettings, counters),
     "test the hardware counters instead, on loops of known work; saves " COUNTERS_FILE},
    {KNOWN_LOOP_OPTION, 0, "NAME", option_text, offsetof(CheckSettings, known_loop),
     "only run one of those loops: chain, additions, branches, pages or memory"},
    {0},
};

/* The file is for a bug report, so a folder that cannot take it is no reason to give up. */
static int check_counters(Invocation *invocation) {
    g_autoptr(GError) error = NULL;
    const bool own_file = !invocation->save && file_check_writable(COUNTERS_FILE, NULL);
    if (own_file && !command_spares(invocation, COUNTERS_FILE, &error)) return command_fail(invocation, error);
    if (own_file) invocation->save = COUNTERS_FILE;
    g_autoptr(Run) run = counter_check_job(&error);
    if (run && !invocation->save)
        texts_add(run->warnings, "This folder is not writable; --save FILE keeps the result.");
    if (!run || !command_deliver(invocation, run, render_counter_check, &error)) return command_fail(invocation, error);
    if (own_file && !invocation->json)
        terminal_print(&invocation->terminal, STYLE_DIM,
                       "\nSaved with the machine's description in " COUNTERS_FILE ", to attach to a bug report.\n");
    if (counter_check_count(run->counter_check, TRUST_WRONG)) return EXIT_GATE;
    return counter_check_count(run->counter_check, TRUST_RIGHT) ? 0 : EXIT_UNDECIDED;
}

static int check_main(Invocation *invocation) {
    const CheckSettings *settings = invocation->settings;
    if (invocation->word_count) return command_misuse(invocation, "unexpected '%s'", invocation->words[0]);
    g_autoptr(GError) error = NULL;
    if (settings->known_loop)
        return known_loop_repeat(settings->known_loop, &error) ? 0 : command_fail(invocation, error);
    if (settings->counters && (settings->sysroot || settings->duration))
        return command_misuse(invocation, "--counters tests this machine, and takes neither --sysroot nor --duration");
    if (settings->counters) return check_counters(invocation);
    double seconds = TRIAL_S;
    if (settings->duration && !option_duration(settings->duration, &seconds, &error))
        return command_misuse(invocation, "--duration: %s", error->message);
    g_autoptr(Run) run = check_job(settings->sysroot, settings->goal, seconds, &error);
    if (!run || !command_deliver(invocation, run, render_check, &error)) return command_fail(invocation, error);
    return run->findings->len ? EXIT_GATE : 0;
}

const Command check_command = {
    .name = "check",
    .summary = "say whether this machine is fit to measure on, and how to fix it",
    .usage = "check [OPTION...]",
    .examples = "cpuwhy check\n"
                "sudo cpuwhy check --for latency -v\n"
                "cpuwhy check --duration 0 && ./benchmark\n"
                "cpuwhy check --counters",
    .options = options,
    .settings_size = sizeof(CheckSettings),
    .main = check_main,
};
