#include "render/off_cpu.h"

#include "base/units.h"
#include "model/off_cpu.h"
#include "render/table.h"

#include <inttypes.h>

#define LEAST_SHARE 0.005

enum { ROWS = 10, INDENT = 3, CALLERS = 3 };

static const char *kind_label(WaitKind kind) {
    return kind == WAIT_RUN_QUEUE ? "run queue" : wait_kind_names[kind];
}

static bool is_shown(const Terminal *terminal, guint row) {
    return terminal->verbose || row < ROWS;
}

static void render_split(const Terminal *terminal, const OffCpu *off_cpu) {
    const WallTime *time = &off_cpu->time;
    const double off_s = wall_time_off_cpu(time);
    g_autoptr(GString) kinds = g_string_new(NULL);
    FOR_EACH (const WaitTotal, total, time->kinds)
        if (total->seconds >= LEAST_SHARE * off_s)
            g_string_append_printf(kinds, "%s %s %s", kinds->len ? "," : ":", kind_label(total->kind),
                                   format_seconds(total->seconds).text);
    g_autofree char *whole = isnan(time->wall_s) ? g_strdup("")
                                                 : g_strdup_printf(" of %s (%.0f%%)", format_seconds(time->wall_s).text,
                                                                   100 * ratio(off_s, time->wall_s));
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s thread%s spent %s%s off the CPU%s.",
                       format_count(off_cpu->thread_count).text, off_cpu->thread_count == 1 ? "" : "s",
                       format_seconds(off_s).text, whole, kinds->str);
}

/* "socket: recvfrom on 10.0.0.7:5432 (ESTABLISHED), 12 waits of 35 ms" */
static char *describe_wait(const WaitPlace *wait) {
    GString *text = g_string_new(kind_label(wait->kind));
    if (wait->call) g_string_append_printf(text, ": %s", wait->call);
    if (wait->target) g_string_append_printf(text, " on %s", wait->target);
    if (wait->state) g_string_append_printf(text, " (%s)", wait->state);
    if (wait->count > 1)
        g_string_append_printf(text, ", %s waits of %s", format_count(wait->count).text,
                               format_seconds(wait->seconds / wait->count).text);
    if (wait->estimated_s >= 0.1 * wait->seconds)
        g_string_append_printf(text, ", %.0f%% estimated", 100 * ratio(wait->estimated_s, wait->seconds));
    return g_string_free(text, false);
}

/* The frames above the one that is shown as the place; with -v, all of them. */
static void render_stack(const Terminal *terminal, const WaitPlace *wait, const char *label) {
    guint own = 0;
    g_ptr_array_find_with_equal_func(wait->stack, label, g_str_equal, &own);
    const guint first = terminal->verbose ? 0 : own + 1;
    for (guint i = first; i < wait->stack->len && (terminal->verbose || i < first + CALLERS); i++)
        terminal_print(terminal, STYLE_DIM, "%*s%s %s\n", 24, "", i ? "from" : "in", (char *)wait->stack->pdata[i]);
}

static void render_wait(const Terminal *terminal, const WaitPlace *wait, double whole_s) {
    g_autofree char *what = describe_wait(wait), *label = wait->where ? place_label(wait->where) : NULL;
    terminal_print(terminal, STYLE_PLAIN, "%8.1f%% %10s  %s\n", 100 * ratio(wait->seconds, whole_s),
                   format_seconds(wait->seconds).text, what);
    if (!label) return;
    terminal_print(terminal, STYLE_PLAIN, "%*s%s%s%s\n", 22, "", label, wait->where->text ? "   " : "",
                   wait->where->text ?: "");
    render_stack(terminal, wait, label);
}

static void render_waits(const Terminal *terminal, const OffCpu *off_cpu) {
    const double off_s = wall_time_off_cpu(&off_cpu->time);
    if (off_cpu->waits->len) terminal_print(terminal, STYLE_BOLD, "\nWaits, by share of the time off the CPU\n");
    FOR_EACH (const WaitPlace, wait, off_cpu->waits)
        if (terminal->verbose || (wait_index < ROWS && wait->seconds >= LEAST_SHARE * off_s))
            render_wait(terminal, wait, off_s);
}

static void add_seconds(Table *table, double seconds) {
    table_cell(table, STYLE_PLAIN, "%s", seconds > 0 ? format_seconds(seconds).text : "-");
}

static void render_threads(const Terminal *terminal, const OffCpu *off_cpu) {
    if (!off_cpu->threads->len) return;
    terminal_print(terminal, STYLE_BOLD,
                   is_shown(terminal, off_cpu->threads->len - 1) ? "\nThreads\n" : "\nThe longest-lived threads\n");
    g_autoptr(GString) headings = g_string_new(">thread|name|>wall|>on a CPU");
    FOR_EACH (const WaitTotal, total, off_cpu->time.kinds)
        g_string_append_printf(headings, "|>%s", kind_label(total->kind));
    Table *table = table_create(headings->str);
    table_explain(table, "The time that the thread spent off the CPU in this kind of wait.");
    FOR_EACH (const ThreadTime, thread, off_cpu->threads) {
        if (!is_shown(terminal, thread_index)) break;
        table_cell(table, STYLE_PLAIN, "%" PRId64, thread->id);
        table_cell(table, STYLE_PLAIN, "%s", thread->name ?: "");
        add_seconds(table, thread->time.wall_s);
        add_seconds(table, thread->time.on_cpu_s);
        FOR_EACH (const WaitTotal, total, off_cpu->time.kinds)
            add_seconds(table, wall_time_in(&thread->time, total->kind));
    }
    table_finish(table, terminal, INDENT);
}

static void render_stuck_sockets(const Terminal *terminal, const OffCpu *off_cpu) {
    if (!off_cpu->stuck_sockets->len) return;
    terminal_print(terminal, STYLE_BOLD, "\n%s socket%s stuck closing\n",
                   format_count(off_cpu->stuck_socket_count).text, off_cpu->stuck_socket_count == 1 ? "" : "s");
    Table *table = table_create(">process|local|peer|state|>at least|");
    FOR_EACH (const StuckSocket, socket, off_cpu->stuck_sockets) {
        if (!is_shown(terminal, socket_index)) break;
        table_cell(table, STYLE_PLAIN, "%" PRId64, socket->process);
        table_cell(table, STYLE_PLAIN, "%s", socket->local);
        table_cell(table, STYLE_PLAIN, "%s", socket->peer);
        table_cell(table, STYLE_WARN, "%s", socket->state);
        add_seconds(table, socket->seconds);
        table_cell(table, STYLE_PLAIN, "%s has not closed its end",
                   g_str_equal(socket->state, "CLOSE_WAIT") ? "the program" : "the peer");
    }
    table_finish(table, terminal, INDENT);
}

static void render_method(const Terminal *terminal, const OffCpu *off_cpu) {
    if (off_cpu->source == SOURCE_IMPORTED) {
        terminal_paragraph(terminal, STYLE_DIM, 0, "From perf's samples, which do not say what a wait was for.");
        return;
    }
    terminal_paragraph(terminal, STYLE_DIM, 0,
                       "%s Kinds and stacks are from looks at blocked threads; waits that fell between looks are "
                       "estimated from those like them.",
                       off_cpu->source == SOURCE_COUNTED ? "Times are counted at each context switch."
                                                         : "Times are sampled from the scheduler's totals.");
    const double unattributed_s = wall_time_in(&off_cpu->time, WAIT_UNATTRIBUTED);
    if (unattributed_s > 0)
        terminal_paragraph(terminal, STYLE_DIM, 0,
                           "%s is unattributed: no wait like those was seen, the thread could not be read, or records "
                           "were lost.",
                           format_seconds(unattributed_s).text);
}

void render_off_cpu(const Terminal *terminal, const Run *run) {
    const OffCpu *off_cpu = run->off_cpu;
    if (!off_cpu) return;
    terminal_print(terminal, STYLE_BOLD, "\nTime off the CPU\n");
    render_split(terminal, off_cpu);
    render_waits(terminal, off_cpu);
    render_threads(terminal, off_cpu);
    render_stuck_sockets(terminal, off_cpu);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    render_method(terminal, off_cpu);
}
