#include "render/findings.h"
#include "render/stat.h"
#include "render/table.h"

#include <string.h>

enum { SHOWN = 12 };      /* up to this many are shown in full without -v */
enum { FEW_LINES = 400 }; /* in characters */

static void print_in_full(const Terminal *terminal, const Countable *item) {
    terminal_print(terminal, STYLE_BOLD, "\n%s", item->name);
    terminal_print(terminal, STYLE_PLAIN, " (%s): ", item->kind);
    terminal_print(terminal, item->works ? STYLE_GOOD : STYLE_WARN, "%s", item->works ? "works here" : item->reason ?: "does not work here");
    terminal_print(terminal, STYLE_PLAIN, "\n");
    if (item->meaning) terminal_paragraph(terminal, STYLE_PLAIN, 2, "%s", item->meaning);
    if (item->normal) terminal_paragraph(terminal, STYLE_PLAIN, 2, "Normal: %s", item->normal);
    if (item->sets) terminal_paragraph(terminal, STYLE_PLAIN, 2, "Sets: %s", item->sets);
    if (item->definition) terminal_paragraph(terminal, STYLE_DIM, 2, "%s", item->definition);
}

/* The names that do not work, after the reason that they share. */
static void print_unusable(const Terminal *terminal, const GPtrArray *items, const char *reason) {
    g_autoptr(GString) names = g_string_new(NULL);
    int unnamed = 0;
    FOR_EACH (const Countable, item, items) {
        if (item->works || g_strcmp0(item->reason, reason) != 0) continue;
        const bool plentiful =
            g_strv_contains((const char *[]){"vendor", "tracepoint", "table metric", NULL}, item->kind);
        if (plentiful && names->len > FEW_LINES)
            unnamed++;
        else
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", item->name);
    }
    if (unnamed) g_string_append_printf(names, ", and %d more that -v shows", unnamed);
    terminal_paragraph(terminal, STYLE_WARN, 0, "Not here (%s):", reason);
    terminal_paragraph(terminal, STYLE_DIM, 2, "%s", names->str);
}

static void print_briefly(const Terminal *terminal, const GPtrArray *items) {
    Table *table = table_create("works here|kind|meaning");
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    FOR_EACH (const Countable, item, items) {
        if (!item->works && item->reason && !g_ptr_array_find_with_equal_func(reasons, item->reason, g_str_equal, NULL))
            g_ptr_array_add(reasons, item->reason);
        if (!item->works) continue;
        const char *meaning = item->meaning ?: "", *stop = strstr(meaning, ". ");
        table_cell(table, STYLE_PLAIN, "%s", item->name);
        table_cell(table, STYLE_PLAIN, "%s", item->kind);
        table_cell(table, STYLE_PLAIN, "%.*s", (int)(stop ? (size_t)(stop + 1 - meaning) : strlen(meaning)), meaning);
    }
    table_finish(table, terminal, 0);
    FOR_EACH (const char, reason, reasons) {
        terminal_print(terminal, STYLE_PLAIN, "\n");
        print_unusable(terminal, items, reason);
    }
}

void render_countables(const Terminal *terminal, const Run *run) {
    const GPtrArray *items = run->counting->countables;
    if (items->len > SHOWN && !terminal->verbose)
        print_briefly(terminal, items);
    else
        FOR_EACH (const Countable, item, items) print_in_full(terminal, item);
    render_warnings(terminal, run);
}
