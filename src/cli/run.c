#include "jobs/run.h"
#include "cli/command.h"
#include "diagnose/run/evidence.h"
#include "jobs/try.h"
#include "render/comparison.h"
#include "render/findings.h"
#include "render/report.h"

#define ATTACHED_DURATION_S 10.0

typedef struct {
    RunOptions run;
    int pid;
    const char *fail_on;
    bool try;
} Settings;

static bool option_causes(const char *value, void *member, GError **error) {
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) causes = g_strsplit(lower, ",", -1);
    for (char **cause = causes; *cause; cause++)
        if (!cause_title(g_strstrip(*cause)))
            return fail(error, "'%s' is not a cause (cpuwhy explain --glossary defines them)", *cause);
    const char **all = member;
    g_autofree char *added = g_strjoinv(",", causes), *joined = g_strconcat(*all ?: "", ",", added, NULL);
    *all = g_intern_string(joined);
    return *causes || fail(error, "name at least one cause");
}

static bool option_window(const char *value, void *member, GError **error) {
    return option_duration(value, member, error) && (*(double *)member > 0 || fail(error, "it must be longer than 0"));
}

static bool option_function(const char *value, void *member, GError **error) {
    return *value ? option_text(value, member, error) : fail(error, "name a function");
}

static const Option options[] = {
    {"pid", 'p', "PID", option_positive, offsetof(Settings, pid), "diagnose a running process, and leave it as it was"},
    {"duration", 0, "TIME", option_window, offsetof(Settings, run.duration_s),
     "measure for this long (10s with --pid); a command still runs to its end"},
    {"delay", 0, "TIME", option_duration, offsetof(Settings, run.delay_s), "skip this much of the start"},
    {"focus", 0, "FUNCTION", option_function, offsetof(Settings, run.focus),
     "judge only the time in and below a function"},
    {"fail-on", 0, "CAUSE,...", option_causes, offsetof(Settings, fail_on),
     "exit 1 if the program succeeds and one of these takes 10% of its time"},
    {"try", 0, NULL, option_flag, offsetof(Settings, try),
     "test the diagnosis: run the command again with remedies that need no rebuild"},
    {"no-stop", 0, NULL, option_flag, offsetof(Settings, run.no_stop),
     "never stop a thread, even where perf events are refused"},
    {0},
};

static bool fails_gate(const Run *run, const char *causes) {
    g_auto(GStrv) named = g_strsplit(causes ?: "", ",", -1);
    FOR_EACH (const Finding, finding, run->findings)
        for (char **cause = named; *cause && finding->share >= NOTABLE_SHARE; cause++)
            if (**cause && cause_is(finding->cause, *cause)) return true;
    return false;
}

static int run_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    if (!settings->pid == !invocation->word_count)
        return command_misuse(invocation,
                              settings->pid ? "give a command or --pid, not both" : "give a command, or --pid");
    if (settings->pid && settings->try) return command_misuse(invocation, "--try needs a command to run again");
    if (settings->pid && settings->run.duration_s <= 0) settings->run.duration_s = ATTACHED_DURATION_S;
    settings->run.runs_again = settings->try;
    settings->run.no_call_tree = !invocation->save && !invocation->json && !invocation->html;
    g_autoptr(GError) error = NULL;
    int status = 0;
    g_autoptr(Run) run = settings->pid ? run_job_processes(&settings->pid, 1, &settings->run, &error)
                                       : run_job_command(invocation->words, &settings->run, &status, &error);
    if (run && settings->try && status == 0)
        try_remedies(run, invocation->words,
                     &(TimingRules){.budget_s = TIMING_BUDGET_S, .progress = render_timing_progress});
    if (!run || !command_deliver(invocation, run, render_report, &error)) {
        const int own_failure = command_fail(invocation, error);
        return !run && status > 0 ? child_pass_on(status) : own_failure;
    }
    if (status != 0 || !settings->fail_on) return child_pass_on(status);
    if (fails_gate(run, settings->fail_on)) return EXIT_GATE;
    g_autofree char *lack = lack_of_evidence(run, settings->fail_on);
    g_autofree char *message = lack ? g_strconcat("--fail-on had nothing to judge: ", lack, NULL) : NULL;
    if (message) terminal_complain(message);
    return message ? EXIT_OWN_FAILURE : 0;
}

const Command run_command = {
    .name = "run",
    .summary = "say why a program is slow",
    .usage = "[run] [OPTION...] -- PROGRAM [ARGUMENT...]\n[run] [OPTION...] -p PID",
    .examples = "cpuwhy -- xz -9 -k big.tar\n"
                "cpuwhy --focus solve --save run.json -- ./benchmark\n"
                "cpuwhy --fail-on false-sharing,lock-contention -- ./load-test\n"
                "cpuwhy -p 4242 --duration 5s",
    .options = options,
    .settings_size = sizeof(Settings),
    .wraps_program = true,
    .main = run_main,
};
