#include "render/hot_paths.h"

#include "base/units.h"
#include "model/time_base.h"
#include "render/table.h"

#include <inttypes.h>

#define LEAST_SHARE 0.02
#define LEAST_VERBOSE_SHARE 0.003
#define NEARLY_ALL 0.85

enum { INDENT = 2, USUAL_ROWS = 5, VERBOSE_ROWS = 20, NARROWEST_TEXT = 20, WIDEST_NAME = 44, MOST_BARS = 32 };

static const char *state_text(const char *state) {
    static const char *const texts[] = {[ACTIVITY_CALLING] = "in the kernel",
                                        [ACTIVITY_LOCKING] = "in the kernel for a lock",
                                        [ACTIVITY_KERNEL_LOCK] = "spinning in the kernel",
                                        [ACTIVITY_FAULTING] = "page faults",
                                        [ACTIVITY_LOCKED_OUT] = "waiting for a lock",
                                        [ACTIVITY_SLEEPING] = "asleep",
                                        [ACTIVITY_ON_DISK] = "waiting for storage",
                                        [ACTIVITY_ON_PIPE] = "waiting on a pipe",
                                        [ACTIVITY_ON_SOCKET] = "waiting on a socket",
                                        [ACTIVITY_ON_TERMINAL] = "waiting for the terminal",
                                        [ACTIVITY_ON_EVENTS] = "waiting for events",
                                        [ACTIVITY_ON_THREAD] = "waiting to be woken",
                                        [ACTIVITY_STOPPED] = "stopped",
                                        [ACTIVITY_ON_OTHER] = "waiting",
                                        [ACTIVITY_ON_CHILD] = "waiting for a child"};
    for (size_t kind = 0; state && kind < G_N_ELEMENTS(texts); kind++)
        if (g_str_equal(state, activity_names[kind])) return texts[kind];
    return NULL;
}

/* The end of a long name says more than its start. */
static char *shortened(const char *text, glong most, bool keep_end) {
    g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
    const glong length = g_utf8_strlen(valid, -1);
    if (length <= most) return g_steal_pointer(&valid);
    g_autofree char *part =
        keep_end ? g_utf8_substring(valid, length - most + 3, length) : g_utf8_substring(valid, 0, most - 3);
    return keep_end ? g_strconcat("...", part, NULL) : g_strconcat(part, "...", NULL);
}

char *hot_path_doing(const HotPath *path) {
    const char *under = path->under ?: path->call, *state = state_text(path->state);
    if (!state && path->waiting_s > path->seconds / 2)
        state = path->waiting_s > NEARLY_ALL * path->seconds ? "waiting" : "mostly waiting";
    if (!state && path->kernel_s > path->seconds / 2)
        state = path->kernel_s > NEARLY_ALL * path->seconds ? "in the kernel" : "mostly in the kernel";
    if (!state && !under && path->brief_s > path->seconds / 2) state = "too brief to sample";
    g_autofree char *name = shortened(under, WIDEST_NAME, true);
    return g_strconcat(under ? "in " : "", name, under && state ? ", " : "", state ?: "", NULL);
}

static char *location_of(const Place *place) {
    if (!place || !(place->file || place->module)) return g_strdup("");
    g_autofree char *name = g_path_get_basename(place->file ?: place->module);
    if (place->file) return g_strdup_printf("%s:%" PRId64, name, place->line);
    return place->function ? g_steal_pointer(&name) : g_strdup_printf("%s+0x%" PRIx64, name, place->offset);
}

static char *function_of(const Place *place) {
    return shortened(!place ? "[no place]" : place->function ?: "[no name]", WIDEST_NAME, true);
}

static guint rows_shown(const Terminal *terminal, const GPtrArray *paths) {
    guint rows = 1;
    while (rows < MIN(paths->len, terminal->verbose ? VERBOSE_ROWS : USUAL_ROWS) &&
           ((const HotPath *)paths->pdata[rows])->share >= (terminal->verbose ? LEAST_VERBOSE_SHARE : LEAST_SHARE))
        rows++;
    return rows;
}

/* The source text takes the room that the other columns leave. */
static glong text_width(const Terminal *terminal, const GPtrArray *paths, guint rows) {
    glong widths[3] = {0};
    for (guint row = 0; row < rows; row++) {
        const HotPath *path = paths->pdata[row];
        g_autofree char *function = function_of(path->where), *location = location_of(path->where),
                        *doing = hot_path_doing(path);
        const char *const cells[] = {function, location, doing};
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) widths[i] = MAX(widths[i], (glong)strlen(cells[i]));
    }
    return terminal->surface ? G_MAXINT
                             : MAX(terminal->width - INDENT - 12 - widths[0] - widths[1] - widths[2], NARROWEST_TEXT);
}

static void add_remainder(Table *table, double share, const char *text) {
    if (share < 0.005) return;
    table_cell(table, STYLE_DIM, "%.0f%%", 100 * share);
    table_cell(table, STYLE_DIM, "%s", text);
    for (int i = 0; i < 3; i++) table_cell(table, STYLE_PLAIN, "%s", "");
}

void render_hot_paths(const Terminal *terminal, const Run *run) {
    const GPtrArray *paths = run->hot_paths;
    if (!paths->len) return;
    terminal_print(terminal, STYLE_BOLD, "\nWhere the %stime goes\n", isnan(run->profile->idle_s) ? "" : "busy ");
    const guint rows = rows_shown(terminal, paths);
    const glong width = text_width(terminal, paths, rows);
    const double starved = ratio(starvation_of(run).total_s, judged_seconds(run)),
                 unseen = ratio(run->profile->unseen_s, judged_seconds(run));
    double rest = 1 - starved - unseen;
    Table *table = table_create_unheaded(">share|function|line|source|doing");
    for (guint row = 0; row < rows; row++) {
        const HotPath *path = paths->pdata[row];
        g_autofree char *function = function_of(path->where), *location = location_of(path->where),
                        *doing = hot_path_doing(path);
        g_autofree char *text = shortened(path->where ? path->where->text : NULL, width, false);
        table_cell(table, STYLE_PLAIN, path->share < 0.0095 ? "%.1f%%" : "%.0f%%", 100 * path->share);
        table_cell(table, STYLE_PLAIN, "%s", function);
        table_link(table, path);
        table_cell(table, STYLE_PLAIN, "%s", location);
        table_cell(table, STYLE_DIM, "%s", text);
        table_cell(table, STYLE_PLAIN, "%s", doing);
        rest -= path->share;
    }
    FOR_EACH (const HotPath, work, run->runtime_work) {
        if (work->share < LEAST_SHARE || !work->where) continue;
        add_remainder(table, work->share, work->where->function ?: "");
        rest -= work->share;
    }
    add_remainder(table, rest, "everything else");
    add_remainder(table, unseen, "not sampled");
    add_remainder(table, starved, "without a CPU");
    table_finish(table, terminal, INDENT);
}

static void render_busy_cpus(const Terminal *terminal, const Run *run) {
    static const char *const bars[] = {"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
    const Profile *profile = run->profile;
    const double cpus = fmax(profile->cpus, 1), mean = ratio(profile->own_s + profile->kernel_s, profile->window_s);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < MIN(profile->cpu_timeline->len, MOST_BARS); i++) {
        const double width_s = fmin(profile->bucket_s, profile->window_s - i * profile->bucket_s);
        const double level = ratio(g_array_index(profile->cpu_timeline, double, i), width_s) / cpus;
        if (width_s > profile->bucket_s / 2) g_string_append(line, bars[(int)CLAMP(level * G_N_ELEMENTS(bars), 0, 7)]);
    }
    terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "On average %.1f of %.0f CPUs were busy%s%s", mean, cpus,
                       line->len ? "; over time: " : ".", line->str);
}

static bool has_several_commands(const Run *run) {
    const ProcessUse *first = run->processes->len ? run->processes->pdata[0] : NULL;
    return first &&
           (first->count > 1 ||
            (run->processes->len > 1 && first->cpu_s < 0.98 * (run->profile->own_s + run->profile->kernel_s)) ||
            run->processes->len > 2);
}

void render_processes(const Terminal *terminal, const Run *run) {
    if (!has_several_commands(run)) return;
    terminal_print(terminal, STYLE_BOLD, "\nProcesses\n");
    Table *table = table_create(">CPU time|>elapsed|>count|command");
    FOR_EACH (const ProcessUse, use, run->processes) {
        if (use_index >= (terminal->verbose ? VERBOSE_ROWS : USUAL_ROWS + 1)) break;
        table_cell(table, STYLE_PLAIN, "%s", format_seconds(use->cpu_s).text);
        table_cell(table, STYLE_PLAIN, "%s", format_seconds(use->elapsed_s).text);
        table_cell(table, STYLE_PLAIN, "%" PRId64, use->count);
        table_cell(table, STYLE_PLAIN, "%s", use->command);
    }
    table_finish(table, terminal, INDENT);
    render_busy_cpus(terminal, run);
}
