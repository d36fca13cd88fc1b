#include "cli/perf_words.h"

#include "cli/commands.h"
#include "cli/invoke.h"

#define KEEP_PERF(what) "keep using perf " what ", which reads cpuwhy's recordings too"

/* The first row that fits is taken. */
static const struct {
    const char *word, *second; /* the second may be NULL */
    const char *same;          /* cpuwhy's words for it; or else */
    const char *nearest;
} rows[] = {
    {"evlist", NULL, "report --events"},
    {"buildid-list", NULL, "report --build-ids"},
    {"mem", "record", "record --data"},
    {"mem", "report", "report --mem"},
    {"c2c", "record", "record --data"},
    {"c2c", "report", "report --c2c"},
    {"c2c", .nearest = "give `c2c record CMD`, and then `c2c report`"},
    {"stat", "record",
     .nearest = "`cpuwhy stat --save FILE CMD` keeps the counts, and `cpuwhy explain FILE` shows them"},
    {"stat", "report", .nearest = "`cpuwhy explain FILE` shows what `cpuwhy stat --save FILE CMD` kept"},
    {"archive",
     .nearest =
         "`cpuwhy report --save FILE` and `cpuwhy export` make files that hold the names, and open on any machine"},
    {"bench", .nearest = "`cpuwhy mem` measures memory, `cpuwhy lab` measures locks and system calls, and `cpuwhy "
                         "diff` times commands"},
    {"buildid-cache",
     .nearest = "`cpuwhy record` adds the sampled programs to ~/.debug, and `cpuwhy report` looks there"},
    {"config", .nearest = "cpuwhy has no configuration file; `cpuwhy check` lists the machine's settings"},
    {"daemon", .nearest = "`cpuwhy -p PID --duration 10s --save FILE` takes a profile of a running service"},
    {"data", .nearest = "`cpuwhy export` converts a recording, and `cpuwhy report --json` gives its summary"},
    {"ftrace",
     .nearest = "`cpuwhy record -g` shows the time in the kernel's functions; to trace their calls, keep using perf"},
    {"inject",
     .nearest =
         "`cpuwhy report` names generated code from /tmp/perf-PID.map with no such step; for jitdump files, " KEEP_PERF(
             "inject")},
    {"iostat", .nearest = "`cpuwhy stat -a -e EVENTS` counts uncore events, which `cpuwhy list` names"},
    {"kallsyms", .nearest = "`cpuwhy report` names the kernel's functions; /proc/kallsyms lists them"},
    {"kmem", .nearest = "`cpuwhy -- CMD` finds the time in page faults and the allocator, and `cpuwhy stat -e "
                        "'kmem:*'` counts the kernel's allocations"},
    {"kvm", .nearest = "run `cpuwhy -- CMD` inside the guest: it needs no counters"},
    {"kwork", .nearest = "`cpuwhy check` shows the interrupts and other work that disturb a CPU"},
    {"lock",
     .nearest =
         "`cpuwhy -- CMD` finds contended locks, and `cpuwhy record --off-cpu` shows where threads wait for them"},
    {"probe", .nearest = "`cpuwhy stat -e uprobe:FILE:FUNCTION` counts a function's calls, with no probe to add first"},
    {"sched", .nearest = "`cpuwhy record --off-cpu CMD` and then `cpuwhy report` show each thread's waits and its time "
                         "on the run queue"},
    {"test",
     .nearest = "`cpuwhy check` says whether this machine is fit to measure on, and `cpuwhy list` tries each event"},
    {"timechart",
     .nearest = "`cpuwhy --html FILE -- CMD` draws a timeline, and `cpuwhy export firefox` gives one for each thread"},
    {"trace", .nearest = "`cpuwhy -v -- CMD` shows the time in each system call, with the line that makes it"},
};

bool is_subcommand(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_str_equal(rows[i].word, word)) return true;
    return command_named(word) || g_str_equal(word, "help") || g_str_equal(word, "version");
}

static int run_as(const char *same, char **rest) {
    g_auto(GStrv) own = g_strsplit(same, " ", -1);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char **word = own; *word; word++) g_ptr_array_add(words, *word);
    for (; *rest; rest++) g_ptr_array_add(words, *rest);
    g_ptr_array_add(words, NULL);
    return command_invoke(command_named(own[0]), (int)words->len - 1, (char **)words->pdata);
}

static int refuse(const char *word, const char *second, const char *nearest) {
    g_autofree char *as_program = g_strdup_printf(" To measure a program called %s, put -- before it.", word);
    g_autofree char *message = g_strdup_printf("perf's %s%s%s is not offered: %s.%s", word, second ? " " : "",
                                               second ?: "", nearest, second ? "" : as_program);
    terminal_complain(message);
    return EXIT_USAGE;
}

bool perf_words_answer(int argc, char **argv, int *exit_code) {
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *second = rows[i].second;
        if (!g_str_equal(rows[i].word, argv[0]) ||
            (second ? argc < 2 || !g_str_equal(second, argv[1]) : command_named(argv[0]) != NULL))
            continue;
        *exit_code =
            rows[i].same ? run_as(rows[i].same, argv + (second ? 2 : 1)) : refuse(argv[0], second, rows[i].nearest);
        return true;
    }
    return false;
}
