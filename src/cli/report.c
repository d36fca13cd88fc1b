#include "cli/report.h"

#include "cli/report_views.h"
#include "jobs/report.h"
#include "render/findings.h"
#include "render/overview.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define VIEW_NUMBER(flag, visitor, renderer, help) VIEW_##visitor,
#define VIEW_VISITOR(flag, visitor, renderer, help) &(visitor),
#define VIEW_RENDERER(flag, visitor, renderer, help) renderer,
#define VIEW_OPTION(flag, visitor, renderer, help) \
    {flag, 0, NULL, option_flag, offsetof(Settings, views[VIEW_##visitor]), help},

enum { REPORT_VIEWS(VIEW_NUMBER) VIEW_COUNT };
const RecordingVisitor *const report_visitors[] = {REPORT_VIEWS(VIEW_VISITOR) NULL};
static const Renderer view_renderers[] = {REPORT_VIEWS(VIEW_RENDERER) NULL};

typedef struct {
    const char *input, *percent_limit, *call_graph;
    ReportRequest request;
    bool folded, ignored;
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

/* The stacks are out already, and are for another program to read. */
static void render_after_folded(const Terminal *terminal G_GNUC_UNUSED, const Run *run) {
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

static bool option_time(const char *value, void *member, GError **error) {
    return report_time_parse(value, member, error);
}

static bool take_percent_limit(const char *text, double *share, GError **error) {
    char *end = NULL;
    *share = text ? g_ascii_strtod(text, &end) / 100 : NAN;
    return !text || (end != text && (!*end || g_str_equal(end, "%")) && *share >= 0 && *share <= 1) ||
           fail(error, "--percent-limit: '%s' is not a number from 0 to 100", text);
}

/* Of perf's many words for how to draw the calls, only the kind of drawing counts here. */
static bool take_call_graph(Settings *settings, GError **error) {
    const char *style = settings->call_graph;
    if (!style || strstr(style, "none")) return true;
    if (*style == '-') return fail(error, "--call-graph takes none, graph or folded");
    *(strstr(style, "folded") ? &settings->folded : &settings->request.tree) = true;
    return true;
}

static bool complete_request(Invocation *invocation, GError **error) {
    Settings *settings = invocation->settings;
    ReportRequest *request = &settings->request;
    if (invocation->word_count > !settings->input) return fail(error, "give one file; cpuwhy diff compares two");
    if (request->children && request->no_children) return fail(error, "give --children or --no-children, not both");
    if (!take_call_graph(settings, error) || !take_percent_limit(settings->percent_limit, &request->least_share, error))
        return false;
    const bool has_other_view = request->callers || request->callees || request->tree || request->events ||
                                memchr(settings->views, true, sizeof settings->views);
    if (settings->folded && (has_other_view || invocation->json))
        return fail(error, "--folded prints only stacks, so it goes with no other view and not with --json");
    request->views = report_visitors;
    request->views_asked = settings->views;
    request->every_row = invocation->verbose || settings->percent_limit;
    request->whole = invocation->json || invocation->save || invocation->html;
    invocation->page_renderer = render_recording;
    request->print_folded = settings->folded ? print_folded : NULL;
    request->context = &invocation->terminal;
    return true;
}

/* A script's standard input is often a pipe that has nothing to do with this, so a file that is there comes first. */
static const char *usual_input(void) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return "perf.data";
    if (!g_file_test("perf.data", G_FILE_TEST_EXISTS)) return "-";
    struct pollfd input = {STDIN_FILENO, POLLIN};
    const bool is_spent = poll(&input, 1, 0) == 1 && input.revents == POLLHUP;
    if (!is_spent) terminal_complain("reading the file perf.data, and not standard input; -i - reads that");
    return "perf.data";
}

static int report_main(Invocation *invocation) {
    const Settings *settings = invocation->settings;
    g_autoptr(GError) error = NULL;
    if (!complete_request(invocation, &error)) return command_misuse(invocation, "%s", error->message);
    const char *path = settings->input ?: invocation->words[0] ?: usual_input();
    g_autoptr(Run) run =
        command_spares(invocation, path, &error) ? report_file(path, &settings->request, &error) : NULL;
    const Renderer render = settings->folded ? render_after_folded : render_recording;
    return run && command_deliver(invocation, run, render, &error) ? 0 : command_fail(invocation, error);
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
    {"time", 0, "RANGE", option_time, IN_REQUEST(time),
     "only 2s,5s from the first sample, 10%-30% of the span, or START,END on the recording's clock"},
    {"percent-limit", 0, "PERCENT", option_text, offsetof(Settings, percent_limit),
     "show every row with at least this share"},
    {"call-graph", 'g', "none|graph|folded", option_text, offsetof(Settings, call_graph),
     "perf's way to ask for --tree or --folded"},
    {"stdio", 0, NULL, option_flag, offsetof(Settings, ignored), "changes nothing: for perf's scripts"},
    {"show-nr-samples", 'n', NULL, option_flag, offsetof(Settings, ignored), "likewise"},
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
    .main = report_main,
};
