#include "jobs/list.h"
#include "cli/command.h"
#include "linux/sysroot.h"
#include "render/stat.h"

typedef struct {
    ListRequest request;
    const char *sysroot;
} Settings;

static const Option options[] = {
    {"event", 'e', "EVENTS", option_text, offsetof(Settings, request.events),
     "show how these events are encoded, and whether they work"},
    {"tables", 0, "DIR", option_text, offsetof(Settings, request.tables),
     "add the events and metrics of a vendor's JSON tables"},
    {"sysroot", 0, "DIR", option_text, offsetof(Settings, sysroot), "read another machine's /proc and /sys from here"},
    {"no-desc", 0, NULL, option_ignored},
    {"desc", 'd', NULL, option_ignored},
    {"details", 0, NULL, option_ignored},
    {0},
};

static int list_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    if (invocation->word_count && settings->request.events)
        return command_misuse(invocation, "give words or -e, not both");
    if (settings->sysroot && !g_file_test(settings->sysroot, G_FILE_TEST_IS_DIR))
        return command_misuse(invocation, "%s is not a directory", settings->sysroot);
    sysroot_set(settings->sysroot);
    settings->request.words = invocation->words;
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) run = list_job(&settings->request, &error);
    return run && command_deliver(invocation, run, render_countables, &error) ? 0 : command_fail(invocation, error);
}

const Command list_command = {
    .name = "list",
    .summary = "the events and metrics that can be counted, and whether each works here",
    .usage = "list [OPTION...] [WORD...]\nlist -e EVENTS",
    .examples = "cpuwhy list\ncpuwhy list tlb\ncpuwhy list sw 'sched:*'\ncpuwhy list -e "
                "cpu/event=0xa3,umask=4,cmask=4/u\ncpuwhy list --tables "
                "~/perfmon TopdownL3",
    .options = options,
    .settings_size = sizeof(Settings),
    .main = list_main,
};
