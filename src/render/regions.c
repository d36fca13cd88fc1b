#include "render/regions.h"

#include "render/counts.h"
#include "render/table.h"

enum { MOST_ROWS = 40 }; /* without -v */

typedef struct {
    const Region *region;
    int depth;
} Row;

static const struct {
    const char *metric, *heading;
} rates[] = {{"ipc", "IPC"}, {"branch_mpki", "branch MPKI"}, {"cache_mpki", "cache MPKI"}};

static void flatten(const GPtrArray *regions, int depth, GArray *rows) {
    FOR_EACH (const Region, region, regions) {
        g_array_append_vals(rows, &(Row){region, depth}, 1);
        flatten(region->regions, depth + 1, rows);
    }
}

/* A bit for each rate that some region has. */
static unsigned rates_present(const GArray *rows) {
    unsigned present = 0;
    for (guint row = 0; row < rows->len; row++)
        for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
            if (metric_find(g_array_index(rows, Row, row).region->metrics, rates[i].metric)) present |= 1U << i;
    return present;
}

static void add_row(Table *table, const Row *row, unsigned present) {
    const Region *region = row->region;
    table_cell(table, STYLE_PLAIN, "%*s%s", 2 * row->depth, "", region->name);
    table_cell(table, STYLE_PLAIN, "%s", format_count(region->calls).text);
    table_cell(table, STYLE_PLAIN, "%s", format_count(region->threads).text);
    table_cell(table, STYLE_PLAIN, "%s", region->calls > 0 ? format_seconds(region->seconds).text : "-");
    table_cell(table, STYLE_PLAIN, "%s",
               region->calls > 0 ? format_seconds(region->seconds / region->calls).text : "-");
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        const Metric *metric = metric_find(region->metrics, rates[i].metric);
        if (present >> i & 1) table_cell(table, STYLE_PLAIN, "%s", metric ? format_metric(metric).text : "-");
    }
    const Count *count = region->counts->len ? region->counts->pdata[0] : NULL;
    g_autoptr(GString) note = g_string_new(NULL);
    if (count && count->coverage < 1) g_string_printf(note, "counted for %.0f%% of the time  ", 100 * count->coverage);
    if (region->unfinished > 0)
        g_string_append_printf(note, "%s unfinished, and left out", format_count(ceil(region->unfinished)).text);
    table_cell(table, STYLE_PLAIN, "%s", note->str);
}

static void print_table(const Terminal *terminal, const GArray *rows) {
    const unsigned present = rates_present(rows);
    g_autoptr(GString) headings = g_string_new("region|>calls|>threads|>time|>each|");
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
        if (present >> i & 1) g_string_append_printf(headings, ">%s|", rates[i].heading);
    Table *table = table_create(headings->str);
    table_explain(table, "Misses for each 1,000 instructions in the region.");
    const guint shown = terminal->verbose ? rows->len : MIN(rows->len, MOST_ROWS);
    for (guint i = 0; i < shown; i++) add_row(table, &g_array_index(rows, Row, i), present);
    table_finish(table, terminal, 2);
    if (shown < rows->len)
        terminal_paragraph(terminal, STYLE_DIM, 2, "-v shows %s more.", format_count(rows->len - shown).text);
}

void render_regions(const Terminal *terminal, const Run *run) {
    const Counting *counting = run->counting;
    if (!counting || (!counting->regions->len && counting->region_stray_ends <= 0)) return;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    flatten(counting->regions, 0, rows);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    print_table(terminal, rows);
    if (counting->region_calls_lost > 0)
        terminal_paragraph(terminal, STYLE_WARN, 2, "Calls left out, as the regions were too many or too deep: %s.",
                           format_count(counting->region_calls_lost).text);
    if (counting->region_stray_ends > 0)
        terminal_paragraph(terminal, STYLE_WARN, 2, "Calls of cpuwhy_region_end that named no open region: %s.",
                           format_count(counting->region_stray_ends).text);
}
