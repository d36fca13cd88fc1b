#include "model/access_profile.h"

#include "base/units.h"
#include "render/cells.h"
#include "render/hardware_views.h"

#define NOTABLE_LEVEL 0.05

enum { ROWS = 15, INDENT = 3, LEVELS_SHOWN = 3 };

static double accesses_of(const AccessLine *line) {
    return (double)line->loads + line->stores;
}

static void render_levels(const Terminal *terminal, const AccessLine *total) {
    terminal_print(terminal, STYLE_BOLD, "\nWhere the data was found\n");
    Table *table = table_create(">share|>samples|>cycles|level");
    FOR_EACH (const LevelUse, use, total->levels) {
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * ratio(use->samples, accesses_of(total)));
        table_cell(table, STYLE_PLAIN, "%s", format_count(use->samples).text);
        table_figure(table, use->latency_cycles);
        table_cell(table, STYLE_PLAIN, "%s", served_titles[use->level]);
    }
    table_finish(table, terminal, INDENT);
}

static void add_levels(Table *table, const AccessLine *line) {
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const LevelUse, use, line->levels) {
        const double share = ratio(use->samples, accesses_of(line));
        if (use_index == LEVELS_SHOWN || (use_index && share < NOTABLE_LEVEL)) break;
        g_string_append_printf(text, "%s%s %.0f%%", use_index ? ", " : "", served_titles[use->level], 100 * share);
    }
    table_cell(table, STYLE_PLAIN, "%s", text->str);
}

static void render_lines(const Terminal *terminal, const AccessProfile *profile) {
    terminal_print(terminal, STYLE_BOLD, "\nLines, by their share of the %s\n",
                   isnan(profile->total.latency_cycles) ? "samples" : "latency");
    Table *table = table_create(">share|>loads|>stores|>cycles|>TLB misses|found in|line|data");
    FOR_EACH (const AccessLine, line, profile->lines) {
        if (line_index == ROWS && !terminal->verbose) break;
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * line->share);
        table_cell(table, STYLE_PLAIN, "%s", format_count(line->loads).text);
        table_cell(table, STYLE_PLAIN, "%s", format_count(line->stores).text);
        table_figure(table, line->latency_cycles);
        table_cell(table, STYLE_PLAIN, "%.0f%%", 100 * ratio(line->tlb_misses, accesses_of(line)));
        add_levels(table, line);
        table_place(table, line->where);
        table_cell(table, STYLE_PLAIN, "%s", line->data ?: "");
    }
    table_finish(table, terminal, INDENT);
}

void render_access_profile(const Terminal *terminal, const Run *run) {
    const AccessProfile *profile = run->access_profile;
    if (!profile) return;
    terminal_print(terminal, STYLE_PLAIN, "%s sampled loads and %s stores", format_count(profile->total.loads).text,
                   format_count(profile->total.stores).text);
    if (isnan(profile->total.latency_cycles))
        terminal_print(terminal, STYLE_PLAIN, "; the recording has no latencies.\n");
    else
        terminal_print(terminal, STYLE_PLAIN, ", with a mean latency of %s cycles.\n",
                       format_rounded(profile->total.latency_cycles).text);
    render_levels(terminal, &profile->total);
    render_lines(terminal, profile);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_DIM, 0,
                       "From the hardware's memory samples. Cycles are the mean over the accesses that it timed.");
}
