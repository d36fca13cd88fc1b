#include "jobs/tune.h"

#include "cli/goal.h"
#include "linux/child.h"
#include "render/machine.h"

static const Option options[] = {
    GOAL_OPTION(TuneRequest),
    {"cpus", 0, "LIST", option_text, offsetof(TuneRequest, cpus), "the CPUs to give the program, such as 2-5,8"},
    {"dry-run", 'n', NULL, option_flag, offsetof(TuneRequest, dry_run), "list the changes; make none and run nothing"},
    {"reset", 0, NULL, option_flag, offsetof(TuneRequest, reset), "put back what a tune that was killed had changed"},
    {"sysroot", 0, "DIR", option_text, offsetof(TuneRequest, sysroot), "change the files of a snapshot instead"},
    {0},
};

static int tune_main(Invocation *invocation) {
    const TuneRequest *request = invocation->settings;
    if (request->reset && invocation->word_count) return command_misuse(invocation, "--reset takes no program");
    if (!request->reset && !request->dry_run && !invocation->word_count)
        return command_misuse(invocation, "no program to run");
    g_autoptr(Run) run = run_create("tune");
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) undelivered = NULL;
    int status = 0;
    const bool done = tune_job(request, invocation->words, run, &status, &error);
    if (run->machine && !command_deliver(invocation, run, render_tune, &undelivered))
        command_fail(invocation, undelivered);
    if (!done) command_fail(invocation, error);
    return (!done || undelivered) && !status ? EXIT_OWN_FAILURE : child_pass_on(status);
}

const Command tune_command = {
    .name = "tune",
    .summary = "run a program with the machine set up for measuring, then put everything back",
    .usage = "tune [OPTION...] -- PROGRAM [ARGUMENT...]\n"
             "tune --dry-run [OPTION...]\n"
             "tune --reset",
    .examples = "cpuwhy tune --dry-run\n"
                "sudo cpuwhy tune -- ./benchmark\n"
                "sudo cpuwhy tune --for latency --cpus 4-5 -- cpuwhy -- ./server",
    .options = options,
    .settings_size = sizeof(TuneRequest),
    .wraps_program = true,
    .main = tune_main,
};
