#include "cli/report.h"

#include "cli/recording_options.h"
#include "cli/report_views.h"
#include "jobs/report.h"
#include "render/findings.h"
#include "render/overview.h"
#include "render/perf_header.h"
#include "render/perf_table.h"

#define VIEW_NUMBER(flag, visitor, renderer, help) VIEW_##visitor,
#define VIEW_VISITOR(flag, visitor, renderer, help) &(visitor),
#define VIEW_RENDERER(flag, visitor, renderer, help) renderer,
#define VIEW_OPTION(flag, visitor, renderer, help) \
    {flag, 0, NULL, option_flag, offsetof(Settings, views[VIEW_##visitor]), help},

enum { REPORT_VIEWS(VIEW_NUMBER) VIEW_COUNT };
const RecordingVisitor *const report_visitors[] = {REPORT_VIEWS(VIEW_VISITOR) NULL};
static const Renderer view_renderers[] = {REPORT_VIEWS(VIEW_RENDERER) NULL};

typedef struct {
    const char *input, *percent_limit;
    ReportRequest request;
    bool folded, header, header_only, build_ids, browser;
    PerfTableStyle perf_style;
    bool views[VIEW_COUNT + 1];
} Settings;

static void render_views(const Terminal *terminal, const Run *run) {
    for (const Renderer *render = view_renderers; *render; render++) (*render)(terminal, run);
    render_warnings(terminal, run);
}

void render_recording(const Terminal *terminal, const Run *run) {
    render_overview(terminal, run);
    render_views(terminal, run);
}

void render_recording_explained(const Terminal *terminal, const Run *run) {
    render_recording_diagnosis(terminal, run);
    render_views(terminal, run);
}

static void print_folded(void *terminal, const char *line) {
    terminal_print(terminal, STYLE_PLAIN, "%s\n", line);
}

/* What is out already is for another program to read. */
static void render_complaints(const Terminal *terminal G_GNUC_UNUSED, const Run *run) {
    FOR_EACH (const char, warning, run->warnings) terminal_complain(warning);
}

/* BY_COUNT for one of perf's that only names a column which is always shown, and -1 for none. */
static int key_named(const char *name) {
    static const char *const spellings[][6] = {[BY_FUNCTION] = {"function", "symbol", "sym"},
                                               [BY_LINE] = {"line", "srcline"},
                                               [BY_LIBRARY] = {"library", "dso", "module"},
                                               [BY_COMMAND] = {"command", "comm"},
                                               [BY_PROCESS] = {"process", "tgid"},
                                               [BY_THREAD] = {"thread", "tid", "pid"},
                                               [BY_CPU] = {"cpu"},
                                               [BY_COUNT] = {"overhead", "sample", "period", ""}};
    for (int key = 0; key <= BY_COUNT; key++)
        if (g_strv_contains(spellings[key], name)) return key;
    return -1;
}

static bool option_keys(const char *value, void *member, GError **error) {
    ReportKeys *sort = member;
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) names = g_strsplit_set(lower, ", ", -1);
    for (char **name = names; *name; name++) {
        const int key = key_named(*name);
        if (key < 0) return fail(error, "'%s' is not function, line, library, command, process, thread or cpu", *name);
        bool is_new = key < BY_COUNT;
        for (int i = 0; i < sort->count; i++) is_new &= (int)sort->keys[i] != key;
        if (is_new) sort->keys[sort->count++] = key;
    }
    return true;
}

static bool take_percent_limit(const char *text, double *share, GError **error) {
    char *end = NULL;
    *share = text ? g_ascii_strtod(text, &end) / 100 : NAN;
    return !text || (end != text && (!*end || g_str_equal(end, "%")) && *share >= 0 && *share <= 1) ||
           fail(error, "--percent-limit: '%s' is not a number from 0 to 100", text);
}

static bool take_call_graph_word(Settings *settings, const char *word, GError **error) {
    static const char *const values[] = {
        [FOLDED_PERCENT] = "percent", [FOLDED_SAMPLES] = "count", [FOLDED_PERIOD] = "period"};
    static const char *const others[] = {"graph",   "flat",   "caller", "function", "address",
                                         "srcline", "branch", "",       NULL};
    ReportRequest *request = &settings->request;
    for (int value = FOLDED_PERCENT; value <= FOLDED_PERIOD; value++)
        if (g_str_equal(word, values[value])) return request->folded_style.value = value, true;
    if (g_str_equal(word, "folded")) return settings->folded = true;
    if (g_str_equal(word, "fractal")) return request->fractal = true;
    if (g_str_equal(word, "callee")) return request->folded_style.from_leaves = request->from_leaves = true;
    if (g_ascii_isdigit(*word)) return settings->percent_limit = settings->percent_limit ?: g_intern_string(word), true;
    return g_strv_contains(others, word) ||
           fail(error, "'%s' is not none, graph, fractal, folded, caller, callee, count or a percentage", word);
}

/* perf's "fractal,0.5,caller". */
static bool option_call_graph(const char *value, void *member, GError **error) {
    Settings *settings = member;
    g_auto(GStrv) words = g_strsplit(value ?: "", ",", -1);
    if (g_strv_contains((const char *const *)words, "none")) return true;
    for (char **word = words; *word; word++)
        if (!take_call_graph_word(settings, *word, error)) return false;
    settings->request.tree = !settings->folded;
    if (settings->folded && !settings->request.folded_style.value)
        settings->request.folded_style.value = FOLDED_PERCENT;
    return true;
}

static bool option_percentage(const char *value, void *member, GError **error) {
    *(bool *)member = g_str_equal(value, "relative");
    return *(bool *)member || g_str_equal(value, "absolute") || fail(error, "give relative or absolute");
}

static bool has_perf_columns(const Settings *settings) {
    return settings->perf_style.separator || settings->perf_style.quiet || settings->perf_style.nested;
}

/* Scripts count on perf's keys, order and every row too. */
static void take_perf_defaults(Settings *settings) {
    ReportRequest *request = &settings->request;
    if (!request->sort.count) request->sort = (ReportKeys){{BY_COMMAND, BY_LIBRARY, BY_FUNCTION}, 3};
    if (g_strcmp0(settings->perf_style.separator, "\\t") == 0) settings->perf_style.separator = "\t";
    request->no_children |= settings->perf_style.nested;
    request->children = !request->no_children;
    request->every_row = true;
}

static bool complete_request(Invocation *invocation, GError **error) {
    Settings *settings = invocation->settings;
    ReportRequest *request = &settings->request;
    if (invocation->word_count > !settings->input) return fail(error, "give one file; cpuwhy diff compares two");
    if (request->children && request->no_children) return fail(error, "give --children or --no-children, not both");
    if (!take_percent_limit(settings->percent_limit, &request->least_share, error)) return false;
    if (settings->perf_style.separator && !*settings->perf_style.separator) return fail(error, "-t needs a separator");
    const bool has_other_view = request->callers || request->callees || request->tree || request->events ||
                                memchr(settings->views, true, sizeof settings->views);
    if (settings->folded && (has_other_view || invocation->json))
        return fail(error, "--folded prints only stacks, so it goes with no other view and not with --json");
    request->views = report_visitors;
    request->views_asked = settings->views;
    request->every_row = invocation->verbose || settings->percent_limit;
    if (has_other_view || settings->folded || invocation->json) settings->perf_style = (PerfTableStyle){0};
    if (has_perf_columns(settings)) take_perf_defaults(settings);
    request->whole = invocation->json || invocation->save || invocation->html;
    invocation->page_renderer = render_recording;
    request->print_folded = settings->folded ? print_folded : NULL;
    request->context = &invocation->terminal;
    return true;
}

/* A pipe describes itself only as it is read. */
static bool describe(const Invocation *invocation, const char *path, GError **error) {
    const Settings *settings = invocation->settings;
    g_autoptr(Recording) recording = recording_open(path, error);
    if (!recording || (recording_file(recording)->piped && !recording_walk(recording, NULL, 0, error))) return false;
    (settings->build_ids ? render_build_ids : render_perf_header)(&invocation->terminal, recording_file(recording));
    return true;
}

static bool report(const Invocation *invocation, const char *path, GError **error) {
    const Settings *settings = invocation->settings;
    const ReportRequest *request = &settings->request;
    g_autoptr(Recording) recording = report_open(path, &request->time, &request->filter, error);
    g_autoptr(Run) run = recording ? report_recording(recording, request, error) : NULL;
    if (!run) return false;
    if (settings->header && !invocation->json && !settings->folded)
        render_perf_header(&invocation->terminal, recording_file(recording));
    if (settings->browser)
        texts_add(run->warnings, "There is no interactive browser. --html FILE writes a page to explore.");
    if (has_perf_columns(settings)) render_perf_tables(&invocation->terminal, run->report, &settings->perf_style);
    const Renderer render = settings->perf_style.quiet                       ? render_nothing
                            : settings->folded || has_perf_columns(settings) ? render_complaints
                                                                             : render_recording;
    return command_deliver(invocation, run, render, error);
}

static int report_main(Invocation *invocation) {
    const Settings *settings = invocation->settings;
    g_autoptr(GError) error = NULL;
    if (!complete_request(invocation, &error)) return command_misuse(invocation, "%s", error->message);
    const char *path = settings->input ?: invocation->words[0] ?: usual_recording();
    const bool done = command_spares(invocation, path, &error) &&
                      (settings->header_only || settings->build_ids ? describe : report)(invocation, path, &error);
    return done ? 0 : command_fail(invocation, error);
}

static const char *why_not_offered(const char *option) {
    if (g_str_equal(option, "-D") || g_str_has_prefix(option, "--dump"))
        return "`cpuwhy script` prints each sample; perf report -D dumps the raw records, of cpuwhy's recordings too";
    if (g_str_equal(option, "-F") || g_str_has_prefix(option, "--fields"))
        return "choose the columns with --sort, -n and --no-children, or read --json";
    return NULL;
}

#define IN_REQUEST(member) offsetof(Settings, request.member)

// clang-format off
static const Option options[] = {
    {"input", 'i', "FILE", option_text, offsetof(Settings, input), "the recording (perf.data); - is standard input"},
    {"sort", 's', "KEY,...", option_keys, IN_REQUEST(sort),
     "add up by function, line, library, command, process, thread or cpu; perf's names work too"},
    {"children", 0, NULL, option_flag, IN_REQUEST(children), "order by the share in and below each row"},
    {"no-children", 0, NULL, option_flag, IN_REQUEST(no_children), "leave that share out, and read no stacks"},
    {"callers", 0, "FUNCTION", option_text, IN_REQUEST(callers), "show what calls a function"},
    {"callees", 0, "FUNCTION", option_text, IN_REQUEST(callees), "show what a function calls"},
    {"tree", 0, NULL, option_flag, IN_REQUEST(tree), "show all calls, from the outermost down"},
    {"folded", 0, NULL, option_flag, offsetof(Settings, folded), "print one line a stack, for flame-graph tools"},
    {"events", 0, NULL, option_flag, IN_REQUEST(events), "list the recorded events; with -v, their attributes"},
    REPORT_VIEWS(VIEW_OPTION)
    {"event", 'e', "EVENT", option_text, IN_REQUEST(event), "only this event's samples"},
    SAMPLE_OPTIONS(IN_REQUEST(filter), IN_REQUEST(time)),
    {"percentage", 0, "absolute|relative", option_percentage, IN_REQUEST(relative),
     "with those filters, shares are of all samples, or of those kept"},
    {"inline", 0, NULL, option_flag, IN_REQUEST(inlines), "give inlined functions rows of their own"},
    {"percent-limit", 0, "PERCENT", option_text, offsetof(Settings, percent_limit),
     "show every row with at least this share"},
    {"call-graph", 'g', "[STYLE]", option_call_graph, 0,
     "perf's way to ask for calls: graph, fractal or folded; a least percentage; callee; count"},
    {"header", 0, NULL, option_flag, offsetof(Settings, header), "first describe the recording"},
    {"header-only", 0, NULL, option_flag, offsetof(Settings, header_only), "print only that"},
    {"build-ids", 0, NULL, option_flag, offsetof(Settings, build_ids), "list the build ids of the sampled files"},
    {"field-separator", 't', "TEXT", option_text, offsetof(Settings, perf_style.separator),
     "print perf's columns, with this between them"},
    {"quiet", 'q', NULL, option_flag, offsetof(Settings, perf_style.quiet), "print perf's columns, and only the rows"},
    {"hierarchy", 'H', NULL, option_flag, offsetof(Settings, perf_style.nested), "nest the rows by the keys of --sort"},
    {"show-nr-samples", 'n', NULL, option_flag, offsetof(Settings, perf_style.with_samples),
     "add the number of samples to those three"},
    {"inverted", 'G', NULL, option_flag, IN_REQUEST(tree)},
    {"branch-stack", 'b', NULL, option_flag, offsetof(Settings, views[VIEW_branch_stack_visitor])},
    {"mem-mode", 0, NULL, option_flag, offsetof(Settings, views[VIEW_memory_sample_visitor])},
    {"tui", 0, NULL, option_flag, offsetof(Settings, browser)},
    {"stdio", 0, NULL, option_ignored},
    {"no-inline", 0, NULL, option_ignored},
    {"demangle", 0, NULL, option_ignored},
    {"full-symbols", 0, NULL, option_ignored},
    {0},
};
// clang-format on

const Command report_command = {
    .name = "report",
    .summary = "show where a recording's samples fell",
    .usage = "report [OPTION...] [FILE]",
    .examples = "cpuwhy report\ncpuwhy report -i old.data --sort line\ncpuwhy report --callers malloc --time 2s,5s\n"
                "cpuwhy report --folded | flamegraph.pl >flame.svg\nperf record -g -o - ./app | cpuwhy report -i -",
    .options = options,
    .settings_size = sizeof(Settings),
    .why_not_offered = why_not_offered,
    .main = report_main,
};
