#include "jobs/diff.h"
#include "cli/command.h"
#include "render/comparison.h"

typedef struct {
    double budget_s;
    const char *metric, *limit;
    bool higher_is_better, time_only, markdown;
} Settings;

static bool parse_limit(const char *text, double *limit, GError **error) {
    char *end;
    *limit = g_ascii_strtod(text, &end) / 100;
    const bool number = end != text && *limit >= 0 && isfinite(*limit);
    while (*end == ' ') end++;
    return (number && g_str_equal(end, "%")) ||
           fail(error, "--fail-if-slower: '%s' is not a percentage such as 5%%", text);
}

static Run *compare_commands(const Invocation *invocation, GError **error) {
    const Settings *settings = invocation->settings;
    g_autoptr(GRegex) metric = settings->metric ? g_regex_new(settings->metric, G_REGEX_MULTILINE, 0, error) : NULL;
    if (settings->metric && !metric) return g_prefix_error(error, "--metric: "), NULL;
    const DiffRequest request = {{settings->budget_s ?: TIMING_BUDGET_S, metric, render_timing_progress},
                                 settings->higher_is_better,
                                 settings->time_only};
    return diff_commands(invocation->words, &request, error);
}

/* The first word that is a file, or else the first that is a command. */
static const char *first_word(const Invocation *invocation, bool file) {
    for (char **word = invocation->words; *word; word++)
        if (diff_names_file(*word) == file) return *word;
    return NULL;
}

static bool check_usage(const Invocation *invocation, const char *file, const char *command, GError **error) {
    const Settings *settings = invocation->settings;
    if (file && command)
        return fail(error, "%s is a file and '%s' is not: give only files, or two commands", file, command);
    if (!file && invocation->word_count != 2) return fail(error, "give two commands, each in quotes, or some files");
    if (file && (settings->metric || settings->budget_s)) return fail(error, "--metric and --budget are for commands");
    return settings->metric || !settings->higher_is_better || fail(error, "--higher-is-better needs --metric");
}

static bool apply_gate(Run *run, double limit, GError **error) {
    Comparison *comparison = run->comparison;
    comparison->limit = limit;
    comparison->over_limit = g_strcmp0(run->slower, "b") == 0 && comparison->ratio > 1 + limit;
    return isnan(limit) || !isnan(comparison->ratio) || fail(error, "--fail-if-slower needs exactly two timed runs");
}

static int diff_main(Invocation *invocation) {
    const Settings *settings = invocation->settings;
    g_autoptr(GError) error = NULL;
    const char *file = first_word(invocation, true), *command = first_word(invocation, false);
    double limit = NAN;
    if (!check_usage(invocation, file, command, &error) ||
        (settings->limit && !parse_limit(settings->limit, &limit, &error)))
        return command_misuse(invocation, "%s", error->message);
    invocation->page_renderer = render_comparison;
    g_autoptr(Run) run = file ? diff_files(invocation->words, &error) : compare_commands(invocation, &error);
    if (!run || !apply_gate(run, limit, &error) ||
        !command_deliver(invocation, run, settings->markdown ? render_comparison_markdown : render_comparison, &error))
        return command_fail(invocation, error);
    return run->comparison->over_limit ? EXIT_GATE : 0;
}

const Command diff_command = {
    .name = "diff",
    .summary = "why two runs, recordings, commands or machines differ",
    .usage = "diff [OPTION...] FILE...\ndiff [OPTION...] 'COMMAND A' 'COMMAND B'",
    .examples =
        "cpuwhy diff here.json there.json\ncpuwhy diff before.txt after.txt\ncpuwhy diff perf.data.old perf.data\n"
        "cpuwhy diff --fail-if-slower 5% './old input' './new input'\n"
        "cpuwhy diff --metric '([0-9.]+) ns/op' ./old-bench ./new-bench\ncpuwhy diff host*.json",
    .options =
        (const Option[]){
            {"budget", 0, "TIME", option_duration, offsetof(Settings, budget_s),
             "time the commands for at most this long (10s), though always three times each"},
            {"metric", 0, "REGEX", option_text, offsetof(Settings, metric),
             "compare the number that the commands print, in the first group of the last match"},
            {"higher-is-better", 0, NULL, option_flag, offsetof(Settings, higher_is_better),
             "that number is a rate, not a time"},
            {"time-only", 0, NULL, option_flag, offsetof(Settings, time_only),
             "do not run the commands again to diagnose them"},
            {"fail-if-slower", 0, "PERCENT", option_text, offsetof(Settings, limit),
             "exit with 1 if b is shown to be slower, and by more than this"},
            {"markdown", 0, NULL, option_flag, offsetof(Settings, markdown), "report in Markdown, for a pull request"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .main = diff_main,
};
