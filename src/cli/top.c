#include "jobs/top.h"
#include "cli/command.h"
#include "model/time_base.h"
#include "render/report.h"
#include "render/top.h"

#define USUAL_INTERVAL_S 2.0

typedef struct {
    RunOptions run;
    int pid, frames;
} Settings;

static const Option options[] = {
    {"pid", 'p', "PID", option_positive, offsetof(Settings, pid), "watch this process and its children"},
    {"delay", 'd', "TIME", option_duration, offsetof(Settings, run.duration_s), "how long each frame covers (2s)"},
    {"frames", 'n', "N", option_positive, offsetof(Settings, frames), "end after this many"},
    {"no-stop", 0, NULL, option_flag, offsetof(Settings, run.no_stop),
     "never stop a thread, even where perf events are refused"},
    {"stdio", 0, NULL, option_ignored},
    {"stacks", 'g', NULL, option_ignored},
    {0},
};

static bool show(Invocation *invocation, Run *run, GError **error) {
    if (run) return command_deliver(invocation, run, render_top, error);
    if (!invocation->json) render_top(&invocation->terminal, NULL);
    return fflush(invocation->terminal.stream) == 0 || fail_errno(error, "cannot write the report");
}

static int top_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    if (invocation->word_count)
        return command_misuse(invocation, "top starts no command; for the program top, write cpuwhy -- top");
    settings->run.duration_s = settings->run.duration_s > 0 ? settings->run.duration_s : USUAL_INTERVAL_S;
    if (settings->run.duration_s < 2 * SHORTEST_RUN_S)
        return command_misuse(invocation, "--delay must be at least 200ms");
    settings->run.no_call_tree = !invocation->save && !invocation->json && !invocation->html;
    invocation->page_renderer = render_report;
    g_autoptr(Top) top = top_create(settings->pid, &settings->run);
    g_autoptr(GError) error = NULL;
    for (int shown = 0; (!settings->frames || shown < settings->frames) && !top_is_over(top); shown++) {
        g_autoptr(Run) run = top_next(top, &error);
        if (!error && top_is_over(top) && (shown || !run)) break; /* the last whole frame stays */
        if (error || !show(invocation, run, &error)) return command_fail(invocation, error);
    }
    return 0;
}

const Command top_command = {
    .name = "top",
    .summary = "show where the time goes, live",
    .usage = "top [OPTION...]",
    .examples = "cpuwhy top\n"
                "cpuwhy top -p 4242\n"
                "cpuwhy top -d 10s -n 6 >minute.txt",
    .options = options,
    .settings_size = sizeof(Settings),
    .main = top_main,
};
