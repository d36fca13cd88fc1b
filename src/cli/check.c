#include "cli/goal.h"
#include "jobs/machine.h"
#include "render/machine.h"

#define TRIAL_S 2.0

typedef struct {
    Goal goal;
    const char *sysroot;
    const char *duration;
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
    {0},
};

static int check_main(Invocation *invocation) {
    const CheckSettings *settings = invocation->settings;
    if (invocation->word_count) return command_misuse(invocation, "unexpected '%s'", invocation->words[0]);
    g_autoptr(GError) error = NULL;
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
                "cpuwhy check --duration 0 && ./benchmark",
    .options = options,
    .settings_size = sizeof(CheckSettings),
    .main = check_main,
};
