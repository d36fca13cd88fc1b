#include "jobs/diff.h"
#include "cli/command.h"
#include "jobs/diff_scan.h"
#include "linux/files.h"
#include "model/run_secrets.h"
#include "render/comparison.h"
#include "render/comparison_exports.h"
#include "report/reader.h"

#include <string.h>

typedef struct {
    DiffRequest request;
    const char *metric, *limit, *step, *unit;
    bool markdown, no_shell, show_output;
    int runs;
    Natural warmups;
    Values names, setup, prepare, conclude, cleanup, ranges, lists;
    const char *exports[EXPORT_KINDS];
} Settings;

static bool option_measure(const char *value, void *member, GError **error) {
    static const char *const spellings[][2] = {
        {"elapsed", BY_ELAPSED},          {"time", BY_ELAPSED},  {"cpu", BY_CPU_TIME},
        {"cpu-time", BY_CPU_TIME},        {"memory", BY_MEMORY}, {"peak-memory", BY_MEMORY},
        {"instructions", BY_INSTRUCTIONS}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_ascii_strcasecmp(value, spellings[i][0]) == 0) return option_text(spellings[i][1], member, error);
    return fail(error, "'%s' is not one of elapsed, cpu, memory and instructions", value);
}

static bool option_unit(const char *value, void *member, GError **error) {
    return export_knows_unit(value) ? option_text(value, member, error)
                                    : fail(error, "'%s' is not one of second, millisecond and microsecond", value);
}

#define REQUEST(member) offsetof(Settings, request.member)
#define OWN(member) offsetof(Settings, member)

static const Option options[] = {
    {"by", 0, "MEASURE", option_measure, REQUEST(rules.measure),
     "judge by elapsed (time), cpu (time), memory (its peak) or instructions"},
    {"metric", 0, "REGEX", option_text, OWN(metric),
     "judge by the number that the commands print, in the first group of the last match"},
    {"higher-is-better", 0, NULL, option_flag, REQUEST(higher_is_better), "that number is a rate, not a time"},
    {"fail-if-slower", 0, "PERCENT", option_text, OWN(limit),
     "exit with 1 if a later one costs this much more than the first, or 3 if that stays open"},
    {"budget", 0, "TIME", option_duration, REQUEST(rules.budget_s),
     "stop timing after this long (5s for each command, and up to 6 times that for a gate)"},
    {"runs", 'r', "N", option_positive, OWN(runs), "time each command exactly N times"},
    {"min-runs", 'm', "N", option_positive, REQUEST(rules.least_runs), "at least N times (3)"},
    {"max-runs", 'M', "N", option_positive, REQUEST(rules.most_runs), "at most N times"},
    {"warmup", 'w', "N", option_natural, OWN(warmups), "first run each N times untimed (1)"},
    {"setup", 's', "COMMAND", option_each, OWN(setup), "run this before all of a command's runs"},
    {"prepare", 'p', "COMMAND", option_each, OWN(prepare),
     "run this before each run; give it once, or once for each command"},
    {"conclude", 'C', "COMMAND", option_each, OWN(conclude), "run this after each run"},
    {"cleanup", 'c', "COMMAND", option_each, OWN(cleanup), "run this after all of a command's runs"},
    {"command-name", 'n', "NAME", option_each, OWN(names), "what to call the first command; again for the next"},
    {"parameter-scan", 'P', "VAR MIN MAX", option_each, OWN(ranges),
     "put each number from MIN to MAX in place of {VAR}"},
    {"parameter-step-size", 'D', "STEP", option_text, OWN(step), "the step of -P (1)"},
    {"parameter-list", 'L', "VAR VALUES", option_each, OWN(lists),
     "put each of a,b,c in place of {VAR}; again for every combination"},
    {"shell", 'S', "SHELL", option_text, REQUEST(shell), "run the commands with this, in place of sh"},
    {"no-shell", 'N', NULL, option_flag, OWN(no_shell), "split the commands into words, and run them with no shell"},
    {"ignore-failure", 'i', NULL, option_flag, REQUEST(rules.ignore_failure), "go on when a command fails"},
    {"input", 0, "FILE", option_text, REQUEST(input), "give the commands this as standard input"},
    {"output", 0, "FILE", option_text, REQUEST(output), "write their standard output to this"},
    {"show-output", 0, NULL, option_flag, OWN(show_output), "show their output, on standard error"},
    {"time-only", 0, NULL, option_flag, REQUEST(time_only), "do not run the commands again to diagnose them"},
    {"markdown", 0, NULL, option_flag, OWN(markdown), "report in Markdown, for a pull request"},
    {"export-markdown", 0, "FILE", option_text, OWN(exports[EXPORT_MARKDOWN]),
     "also write a Markdown table; - prints it in place of the report"},
    {"export-csv", 0, "FILE", option_text, OWN(exports[EXPORT_CSV]), "the same as CSV"},
    {"export-json", 0, "FILE", option_text, OWN(exports[EXPORT_JSON]), "the same as hyperfine's JSON, with every run"},
    {"time-unit", 'u', "UNIT", option_unit, OWN(unit), "of the Markdown table: second, millisecond or microsecond"},
    {"compute", 0, "KIND", option_each, OWN(cleanup)},
    {"stdio", 0, NULL, option_ignored},
    {"force", 'f', NULL, option_ignored},
    {"style", 0, "TYPE", option_ignored},
    {0},
};

static const char *why_not_offered(const char *option) {
    if (g_str_has_prefix(option, "--export-"))
        return "the tables are --export-markdown, --export-csv and --export-json";
    if (g_str_has_prefix(option, "--reference"))
        return "give that command first: --fail-if-slower holds the others against it";
    return g_str_has_prefix(option, "--sort") ? "commands are listed in the order given" : NULL;
}

static bool parse_limit(const char *text, double *limit, GError **error) {
    *limit = NAN;
    if (!text) return true;
    char *end;
    *limit = g_ascii_strtod(text, &end) / 100;
    const bool number = end != text && *limit >= 0 && isfinite(*limit);
    while (*end == ' ') end++;
    return (number && g_str_equal(end, "%")) ||
           fail(error, "--fail-if-slower: '%s' is not a percentage such as 5%%", text);
}

static bool parse_scan(const Settings *settings, GPtrArray *scan, GError **error) {
    for (const char *const *range = settings->ranges.items; *range; range += 3)
        if (!scan_add_range(scan, range[0], range[1], range[2], settings->step, error)) return false;
    for (const char *const *list = settings->lists.items; *list; list += 2)
        if (!scan_add_list(scan, list[0], list[1], error)) return false;
    return settings->ranges.count || !settings->step || fail(error, "-D needs -P");
}

/* The first word that is a file, or else the first that is a command. */
static const char *first_word(const Invocation *invocation, bool file) {
    for (char **word = invocation->words; *word; word++)
        if (diff_names_file(*word) == file) return *word;
    return NULL;
}

/* `diff rm old new`, with its quotes forgotten, must not be taken for three commands. */
static bool check_quoted(char *const *words, GError **error) {
    for (; *words; words++) {
        g_autofree char *program = g_find_program_in_path(*words);
        if (!program && g_regex_match_simple("^[\\w.+-]+$", *words, G_REGEX_RAW, 0))
            return fail(error, "'%s' is not a file or a program: give each command in quotes", *words);
    }
    return true;
}

static bool has_command_options(const Settings *settings) {
    const DiffRequest *request = &settings->request;
    bool any = settings->metric || request->rules.budget_s || settings->runs || request->rules.least_runs ||
               request->rules.most_runs || settings->warmups.given || request->scan->len || request->shell ||
               request->input;
    for (const Values *values = &settings->names; values <= &settings->cleanup; values++) any |= values->count > 0;
    for (int kind = 0; kind < EXPORT_KINDS; kind++) any |= settings->exports[kind] != NULL;
    return any;
}

static bool check_usage(const Invocation *invocation, const char *file, GError **error) {
    const Settings *settings = invocation->settings;
    const DiffRequest *request = &settings->request;
    const TimingRules *rules = &request->rules;
    const char *command = first_word(invocation, false);
    if (file && command)
        return fail(error, "%s is a file and '%s' is not: give only files, or only commands", file, command);
    if (!file && !command) return fail(error, "give two commands or more, each in quotes, or some files");
    if (file && has_command_options(settings))
        return fail(error, "%s is a file, and only --by, --fail-if-slower and --markdown apply to files", file);
    if (settings->metric && (rules->measure || request->output || settings->show_output))
        return fail(error, "--metric cannot go with --by, --output or --show-output");
    if (settings->runs && (rules->least_runs || rules->most_runs)) return fail(error, "--runs cannot go with -m or -M");
    if (rules->most_runs && rules->least_runs > rules->most_runs) return fail(error, "--min-runs is above --max-runs");
    if (request->higher_is_better && !settings->metric) return fail(error, "--higher-is-better needs --metric");
    return file || request->shell || settings->setup.count || check_quoted(invocation->words, error);
}

static bool check_exports(const Invocation *invocation, GError **error) {
    const Settings *settings = invocation->settings;
    for (int kind = 0; kind < EXPORT_KINDS; kind++) {
        const char *path = settings->exports[kind];
        if (path && !g_str_equal(path, "-") && !command_may_write(invocation, path, error)) return false;
    }
    return true;
}

/* hyperfine's words for the streams. A pipe and /dev/zero alike keep grep from noticing that nobody listens. */
static const char *stream_named(const char *name) {
    if (!name || g_str_equal(name, "null")) return NULL;
    return g_str_equal(name, "inherit") ? "-" : g_str_equal(name, "pipe") ? "/dev/zero" : name;
}

static void complete(Settings *settings, guint commands) {
    DiffRequest *request = &settings->request;
    TimingRules *rules = &request->rules;
    rules->patient = !rules->budget_s;
    rules->budget_s = rules->budget_s ?: TIMING_BUDGET_S / 2.0 * commands * scan_size(request->scan);
    rules->progress = render_timing_progress;
    if (settings->runs) rules->least_runs = rules->most_runs = settings->runs;
    if (settings->warmups.given) rules->warmups = settings->warmups.value ?: -1;
    if (settings->no_shell) request->shell = "none";
    if (g_strcmp0(request->input, "null") == 0) request->input = NULL;
    request->output = settings->show_output ? "-" : stream_named(request->output);
    request->names = settings->names.items;
    request->setup = settings->setup.items;
    request->prepare = settings->prepare.items;
    request->conclude = settings->conclude.items;
    request->cleanup = settings->cleanup.items;
}

static Run *compare_commands(const Invocation *invocation, GError **error) {
    Settings *settings = invocation->settings;
    g_autoptr(GRegex) metric = settings->metric ? g_regex_new(settings->metric, G_REGEX_MULTILINE, 0, error) : NULL;
    if (settings->metric && !metric) return g_prefix_error(error, "--metric: "), NULL;
    complete(settings, invocation->word_count);
    settings->request.rules.metric = metric;
    return diff_commands(invocation->words, &settings->request, error);
}

static bool deliver(const Invocation *invocation, Run *run, GError **error) {
    const Settings *settings = invocation->settings;
    run_mask_secrets(run);
    Renderer render = settings->markdown ? render_comparison_markdown : render_comparison;
    bool written = true;
    for (ComparisonExport kind = 0; kind < EXPORT_KINDS; kind++) {
        const char *path = settings->exports[kind];
        g_autofree char *text = path ? comparison_export(run->comparison, kind, settings->unit) : NULL;
        if (path && g_str_equal(path, "-"))
            fputs(text, stdout), render = render_nothing;
        else if (path)
            written &= file_replace(path, text, strlen(text), written ? error : NULL);
    }
    return command_deliver(invocation, run, render, written ? error : NULL) && written;
}

/* As in perf, no words mean the last two recordings, and with files -c names a column; those are always there. */
static void take_perf_habits(Invocation *invocation) {
    static char *last_two[] = {"perf.data.old", "perf.data", NULL};
    static const char *const columns[] = {"delta", "delta-abs", "ratio", NULL};
    Values *cleanup = &((Settings *)invocation->settings)->cleanup;
    if (!invocation->word_count && recording_is_at(last_two[1]))
        invocation->words = last_two, invocation->word_count = 2;
    if (first_word(invocation, true) && cleanup->count == 1 && g_strv_contains(columns, cleanup->items[0]))
        cleanup->count = 0;
}

static int diff_main(Invocation *invocation) {
    Settings *settings = invocation->settings;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) scan = scan_create();
    settings->request.scan = scan;
    take_perf_habits(invocation);
    const char *file = first_word(invocation, true);
    if (!parse_scan(settings, scan, &error) || !check_usage(invocation, file, &error) ||
        !parse_limit(settings->limit, &settings->request.limit, &error))
        return command_misuse(invocation, "%s", error->message);
    if (!check_exports(invocation, &error)) return command_fail(invocation, error);
    invocation->page_renderer = render_comparison;
    g_autoptr(Run) run =
        file ? diff_files(invocation->words, &settings->request, &error) : compare_commands(invocation, &error);
    if (!run || !deliver(invocation, run, &error)) return command_fail(invocation, error);
    const Gate gate = run->comparison->gate;
    return gate == GATE_FAILED ? EXIT_GATE : gate == GATE_UNDECIDED ? EXIT_UNDECIDED : 0;
}

const Command diff_command = {
    .name = "diff",
    .summary = "benchmark commands, and say why runs, recordings or machines differ",
    .usage = "diff [OPTION...] 'COMMAND'...\ndiff [OPTION...] FILE...",
    .examples = "cpuwhy diff './old input' './new input'\n"
                "cpuwhy diff --fail-if-slower 5% --by cpu './old input' './new input'\n"
                "cpuwhy diff -L n 1000,2000,4000,8000 'python3 dedupe.py {n}'\n"
                "cpuwhy diff --metric '([0-9.]+) ns/op' ./old-bench ./new-bench\n"
                "cpuwhy diff here.json there.json\ncpuwhy diff before.txt after.txt\n"
                "cpuwhy diff perf.data.old perf.data\ncpuwhy diff host*.json",
    .options = options,
    .settings_size = sizeof(Settings),
    .why_not_offered = why_not_offered,
    .main = diff_main,
};
