#include "render/report.h"

#include "base/units.h"
#include "model/time_base.h"
#include "render/findings.h"
#include "render/hot_paths.h"
#include "render/profile_tables.h"
#include "render/regions.h"
#include "render/table.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#define WORTH_QUOTING 0.3 /* of the CPU time, for an estimate of IPC to be quoted */

enum { HOT_LINES = 5 };

static void append_ending(GString *text, const Run *run) {
    const int number = run->signal > 0 && run->signal < NSIG ? (int)run->signal : 0;
    const bool crashed =
        number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT;
    if (number && sigabbrev_np(number))
        g_string_append_printf(text, " It %s SIG%s (%s).", crashed ? "crashed with" : "was ended by",
                               sigabbrev_np(number), sigdescr_np(number));
    else if (run->signal != UNKNOWN)
        g_string_append_printf(text, " It was ended by signal %" PRId64 ".", run->signal);
    else if (run->exit_code > 0)
        g_string_append_printf(text, " It exited with status %" PRId64 ".", run->exit_code);
}

static void append_split(GString *text, const Run *run) {
    const Profile *profile = run->profile;
    const double total_s = judged_seconds(run), starved = 100 * starvation_of(run).total_s / total_s;
    g_string_append_printf(text, ": %.0f%% in its own code, %.0f%% in the kernel, ", 100 * profile->own_s / total_s,
                           100 * profile->kernel_s / total_s);
    if (starved >= 1.5) g_string_append_printf(text, "%.0f%% ready but without a CPU, ", starved);
    g_string_append_printf(text, "%.0f%% waiting", 100 * profile->blocked_s / total_s);
}

static void render_headline(const Terminal *terminal, const Run *run) {
    const Profile *profile = run->profile;
    g_autoptr(GString) text = g_string_new(run->command->len ? run->command->pdata[0] : "The program");
    if (profile->also_attached > 0)
        g_string_append_printf(text, " (process %" PRId64 ") and %" PRId64 " more were watched", profile->attached,
                               profile->also_attached);
    else if (profile->attached != UNKNOWN)
        g_string_append_printf(text, " (process %" PRId64 ") was watched", profile->attached);
    else
        g_string_append(text, " ran");
    if (!isnan(run->elapsed_s)) g_string_append_printf(text, " for %s", format_seconds(run->elapsed_s).text);
    if (profile->attached == UNKNOWN && profile->window_s > 0 && profile->window_s < 0.99 * run->elapsed_s)
        g_string_append_printf(text, ", judged from %s to %s", format_seconds(profile->start_s).text,
                               format_seconds(profile->start_s + profile->window_s).text);
    if (profile->focus)
        g_string_append_printf(text, ", with %s in and below %s", format_seconds(judged_seconds(run)).text,
                               profile->focus);
    if (is_idle(run))
        g_string_append(text, ". It was idle, waiting for work: there is nothing to judge until it is under load");
    else if (!isnan(profile->idle_s))
        g_string_append_printf(text,
                               ". It was busy for %.0f%% of that, and otherwise waited for work. Of its busy time",
                               100 * CLAMP(1 - profile->idle_s / profile->window_s, 0, 1));
    if (!is_too_short(run) && !is_idle(run)) append_split(text, run);
    g_string_append_c(text, '.');
    append_ending(text, run);
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", text->str);
}

static void render_rates(const Terminal *terminal, const Run *run) {
    static const char *const rates[][2] = {
        {"branch_mpki", "branch misses"}, {"l1d_mpki", "L1d misses"}, {"llc_mpki", "last-level cache misses"}};
    const Metric *ipc = metric_find(run->metrics, "ipc");
    if (!ipc || isnan(ipc->value) ||
        (ipc->source == SOURCE_ESTIMATED && ipc->coverage < WORTH_QUOTING && !terminal->verbose))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    const Count *instructions = count_find(run->counts, "instructions");
    if (instructions && instructions->source == SOURCE_ESTIMATED && instructions->value > 0)
        g_string_printf(text, "About %.3g billion instructions in user space, give or take %.0f%%; ",
                        instructions->value / 1e9, 100 * 1.96 * instructions->variation);
    g_string_append_printf(text, "IPC %.*f (%s", ipc->value < 0.01 ? 3 : 2, ipc->value, source_names[ipc->source]);
    if (ipc->source == SOURCE_ESTIMATED)
        g_string_append_printf(text, ", for %.0f%% of the CPU time", 100 * ipc->coverage);
    g_string_append_c(text, ')');
    for (size_t i = 0, shown = 0; i < G_N_ELEMENTS(rates); i++) {
        const Metric *rate = metric_find(run->metrics, rates[i][0]);
        if (rate && !isnan(rate->value))
            g_string_append_printf(text, "%s %.1f %s",
                                   shown++                            ? ","
                                   : rate->source == SOURCE_SIMULATED ? ". Simulated, in 1,000 instructions:"
                                                                      : "; in 1,000 instructions (MPKI):",
                                   rate->value, rates[i][1]);
    }
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s.", text->str);
}

static void render_phases(const Terminal *terminal, const Profile *profile) {
    if (profile->phases->len) terminal_print(terminal, STYLE_BOLD, "\nIt runs in phases:\n");
    Table *table = table_create("||>|");
    FOR_EACH (const Phase, phase, profile->phases) {
        g_autofree char *where = phase->where ? place_label(phase->where) : NULL;
        table_cell(table, STYLE_PLAIN, "%.2f to %.2f s", phase->start_s, phase->end_s);
        table_cell(table, STYLE_PLAIN, "%s", phase_title(phase));
        table_cell(table, STYLE_PLAIN, phase->cause ? "%.0f%%" : " ", 100 * phase->share);
        table_cell(table, STYLE_PLAIN, "%s", where ?: "");
    }
    table_finish(table, terminal, 3);
}

static void render_basis(const Terminal *terminal, const Profile *profile) {
    static const char *const samples[] = {
        [METHOD_NONE] = "the kernel's accounting", [METHOD_PTRACE] = "ptrace samples", [METHOD_PERF] = "timer samples"};
    const SampledEvent *event = profile->events->len ? profile->events->pdata[0] : NULL;
    const bool refused = profile->no_stop && event && event->samples == 0;
    const char *lack = profile->no_perf ?: profile->no_counters;
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_DIM, 0, "From %s%s%s%s%s.",
                       profile->no_counters ? ""
                       : profile->replays   ? "hardware counters, "
                                            : "hardware counters and ",
                       samples[refused ? METHOD_NONE : profile->method],
                       profile->replays ? " and instruction traces" : "", lack ? ": " : "", lack ?: "");
}

/* Starvation says nothing of where the program spends the CPU time that it does get. */
static bool is_mostly_unexplained(const Run *run) {
    const double rest = 1 - starvation_of(run).total_s / judged_seconds(run);
    FOR_EACH (const Finding, finding, run->findings)
        if (!g_str_equal(finding->cause, "cpu-starved")) return finding->share < 0.25 * rest;
    return true;
}

void render_report(const Terminal *terminal, const Run *run) {
    const Profile *profile = run->profile;
    render_headline(terminal, run);
    if (!is_too_short(run) && !is_idle(run)) {
        terminal_draw(terminal, PICTURE_TIME_SPLIT, run);
        render_rates(terminal, run);
        render_hot_paths(terminal, run);
        render_processes(terminal, run);
        if (run->findings->len) terminal_page_heading(terminal, "Causes");
        const bool found = render_findings(terminal, run->findings, "the time") > 0;
        const bool mostly_unexplained = !found || is_mostly_unexplained(run);
        const bool blind = profile->unseen_s > 0.9 * judged_seconds(run);
        if (!found) terminal_print(terminal, STYLE_BOLD, blind ? "\nNot diagnosed.\n" : "\nNo cause found.\n");
        if (mostly_unexplained && !terminal->verbose && !run->hot_paths->len)
            render_hot_lines(terminal, run, HOT_LINES);
        render_phases(terminal, profile);
        if (profile->observations->len) terminal_print(terminal, STYLE_PLAIN, "\n");
        FOR_EACH (const char, observation, profile->observations)
            terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s", observation);
        terminal_draw(terminal, PICTURE_TIMELINE, run);
        terminal_draw(terminal, PICTURE_FLAME, run);
        if (terminal->verbose) render_profile_tables(terminal, run);
    }
    render_regions(terminal, run);
    render_warnings(terminal, run);
    render_basis(terminal, profile);
}
