#include "base/units.h"
#include "model/setting_rules.h"
#include "render/findings.h"
#include "render/machine.h"
#include "render/table.h"

#include <inttypes.h>

static const struct {
    const char *words;
    Style style;
} verdicts[] = {
    [VERDICT_NOTED] = {"", STYLE_PLAIN},
    [VERDICT_OK] = {"ok", STYLE_PLAIN},
    [VERDICT_IMPROVABLE] = {"could be better", STYLE_WARN},
    [VERDICT_WRONG] = {"wrong", STYLE_BAD},
    [VERDICT_ABSENT] = {"not found", STYLE_DIM},
    [VERDICT_HIDDEN] = {"hidden by the host", STYLE_DIM},
    [VERDICT_UNREADABLE] = {"needs root to read", STYLE_DIM},
};

void render_settings(const Terminal *terminal, const Machine *machine) {
    Table *table = table_create("Setting||Value");
    FOR_EACH (const Setting, setting, machine->settings) {
        g_autofree char *title = setting_title(setting->name);
        const Style style = verdicts[setting->verdict].style;
        table_cell(table, style, "%s", title);
        table_cell(table, style, "%s", verdicts[setting->verdict].words);
        table_cell(table, style, "%s", setting->value ?: "");
    }
    if (machine->settings->len) terminal_print(terminal, STYLE_BOLD, "\nSettings\n");
    table_finish(table, terminal, 0);
}

static int count_verdicts(const Machine *machine, Verdict verdict) {
    int count = 0;
    FOR_EACH (const Setting, setting, machine->settings) count += setting->verdict == verdict;
    return count;
}

static void render_improvable(const Terminal *terminal, const Machine *machine) {
    if (count_verdicts(machine, VERDICT_IMPROVABLE)) terminal_print(terminal, STYLE_BOLD, "\nCould be better\n");
    FOR_EACH (const Setting, setting, machine->settings) {
        const SettingRule *rule = setting_rule(setting->name);
        if (setting->verdict != VERDICT_IMPROVABLE || !rule) continue;
        terminal_paragraph(terminal, STYLE_PLAIN, 3, "%s: %s. %s", rule->title, setting->value ?: "", rule->why ?: "");
        if (setting->fix) terminal_print(terminal, STYLE_DIM, "     %s\n", setting->fix);
    }
}

static bool matters(const SettingRule *rule, const char *goal_name) {
    for (Goal goal = 0; goal < GOAL_COUNT; goal++)
        if (g_strcmp0(goal_name, goal_names[goal]) == 0) return rule->wants[goal];
    return false;
}

/* Only the settings that the goal judges; -v has the rest. */
static void render_unseen(const Terminal *terminal, const Machine *machine, Verdict verdict, const char *heading) {
    g_autoptr(GString) titles = g_string_new(NULL);
    FOR_EACH (const Setting, setting, machine->settings) {
        const SettingRule *rule = setting_rule(setting->name);
        if (setting->verdict == verdict && rule && (matters(rule, machine->goal) || verdict == VERDICT_UNREADABLE))
            g_string_append_printf(titles, "%s%s", titles->len ? "; " : "", rule->title);
    }
    if (!titles->len) return;
    terminal_print(terminal, STYLE_BOLD, "\n%s\n", heading);
    terminal_paragraph(terminal, STYLE_DIM, 3, "%s", titles->str);
}

G_GNUC_PRINTF(4, 5) static void measured(Table *table, bool known, const char *label, const char *format, ...) {
    if (!known) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_cell(table, STYLE_PLAIN, "%s", label);
    table_cell(table, STYLE_PLAIN, "%s", text);
}

static void add_trial(Table *table, const PinnedTrial *trial) {
    measured(table, trial->clock_hz > 0, "Clock", "%.2f GHz; 80%% of readings from %.2f to %.2f", trial->clock_hz / 1e9,
             trial->clock_low_hz / 1e9, trial->clock_high_hz / 1e9);
    measured(table, trial->nops_per_cycle > 0, "Issue width", "%.1f NOPs a cycle; far fewer in %.0f%% of readings",
             trial->nops_per_cycle, 100 * trial->narrowed_share);
    measured(table, trial->interruptions == 0, "Interruptions", "none");
    measured(table, trial->interruptions > 0, "Interruptions",
             "%s, for %.2f%% of the time; worst %s, 99th percentile %s", format_count(trial->interruptions).text,
             100 * ratio(trial->interrupted_s, trial->watched_s), format_seconds(trial->worst_interruption_s).text,
             format_seconds(trial->p99_interruption_s).text);
    measured(table, trial->firmware_interrupts >= 0, "Firmware interrupts", "%" PRId64, trial->firmware_interrupts);
    measured(table, trial->tlb_shootdowns > 0, "TLB shootdowns", "%" PRId64, trial->tlb_shootdowns);
}

static void add_activity(Table *table, const During *during) {
    measured(table, during->other_cpus >= 0, "Other load", "%.2f CPUs", during->other_cpus);
    measured(table, during->steal_share >= 0, "Stolen by the host", "%.1f%%", 100 * during->steal_share);
    measured(table, during->throttled_s >= 0, "Throttled by quota", "%s", format_seconds(during->throttled_s).text);
    measured(table, during->sibling_busy_share >= 0, "Sibling busy", "%.0f%%", 100 * during->sibling_busy_share);
    measured(table, during->polling_share >= 0, "Idle and polling", "%.1f%%", 100 * during->polling_share);
    measured(table, during->thermal_throttles >= 0, "Thermal throttles", "%" PRId64, during->thermal_throttles);
    measured(table, during->swapped_pages > 0, "Pages swapped", "%" PRId64, during->swapped_pages);
    measured(table, during->compaction_stalls > 0, "Compaction stalls", "%" PRId64, during->compaction_stalls);
}

static void render_trial(const Terminal *terminal, const Machine *machine) {
    terminal_print(terminal, STYLE_BOLD, "\nMeasured for %s on CPU %" PRId64 "\n",
                   format_seconds(machine->trial->seconds).text, machine->trial->cpu);
    Table *table = table_create("|");
    add_trial(table, machine->trial);
    add_activity(table, &machine->during);
    table_finish(table, terminal, 3);
}

void render_check(const Terminal *terminal, const Run *run) {
    const Machine *machine = run->machine;
    const guint problems = run->findings->len;
    if (problems)
        terminal_print(terminal, STYLE_BAD, "%u problem%s", problems, problems == 1 ? "" : "s");
    else
        terminal_print(terminal, STYLE_GOOD, "No problem found");
    terminal_print(terminal, STYLE_PLAIN, " for the goal \"%s\"%s.\n", machine->goal ?: "?",
                   machine->trial ? "" : ", from the settings alone");
    render_findings(terminal, run->findings, "the time");
    if (machine->trial) render_trial(terminal, machine);
    render_improvable(terminal, machine);
    if (terminal->verbose) {
        render_settings(terminal, machine);
    } else {
        render_unseen(terminal, machine, VERDICT_HIDDEN, "Hidden by the host");
        render_unseen(terminal, machine, VERDICT_UNREADABLE, "Only root can read");
        render_unseen(terminal, machine, VERDICT_ABSENT, "Not found");
    }
    render_warnings(terminal, run);
}
