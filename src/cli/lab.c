#include "jobs/lab.h"

#include "cli/command.h"
#include "render/lab.h"
#include "render/progress.h"

static const Option options[] = {
    {"budget", 0, "TIME", option_duration, offsetof(LabRequest, budget_s),
     "measure for at most this long (5s), though always 11 times under each condition"},
    {"cpus", 0, "LIST", option_text, offsetof(LabRequest, cpus), "the CPUs to run on, such as 2-5,8"},
    {0},
};

static int lab_main(Invocation *invocation) {
    LabRequest *request = invocation->settings;
    if (invocation->word_count > 1) return command_misuse(invocation, "unexpected '%s'", invocation->words[1]);
    request->progress = render_progress;
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) run =
        invocation->word_count ? lab_job(invocation->words[0], request, &error) : lab_list(request, &error);
    return run && command_deliver(invocation, run, render_lab, &error) ? 0 : command_fail(invocation, error);
}

const Command lab_command = {
    .name = "lab",
    .summary = "run an experiment that shows one effect on this CPU, or list them",
    .usage = "lab\nlab [OPTION...] stride|locks|sharing|branch|smt|hazards|syscall",
    .examples = "cpuwhy lab\n"
                "cpuwhy lab stride\n"
                "cpuwhy lab --budget 20s --save locks.json locks\n"
                "cpuwhy lab --cpus 0,8 sharing",
    .options = options,
    .settings_size = sizeof(LabRequest),
    .main = lab_main,
};
