#include "render/table.h"

#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>

static void clear_cell(void *cell) {
    g_free(((TableCell *)cell)->text);
}

Table *table_create(const char *headings) {
    Table *table = g_new0(Table, 1);
    table->headings = g_strsplit(headings, "|", -1);
    table->columns = g_strv_length(table->headings);
    table->headed = headings[strspn(headings, "|>")] != '\0';
    table->cells = g_array_new(false, false, sizeof(TableCell));
    g_array_set_clear_func(table->cells, clear_cell);
    return table;
}

void table_cell(Table *table, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const TableCell cell = {g_strdelimit(terminal_printable(text), "\n", ' '), style};
    g_array_append_val(table->cells, cell);
}

guint table_rows(const Table *table) {
    return (table->cells->len + table->columns - 1) / table->columns;
}

TableCell table_cell_at(const Table *table, guint row, guint column) {
    const guint index = row * table->columns + column;
    return index < table->cells->len ? g_array_index(table->cells, TableCell, index) : (TableCell){"", STYLE_PLAIN};
}

Style table_row_style(const Table *table, guint row) {
    Style style = STYLE_PLAIN;
    for (guint column = 0; column < table->columns; column++)
        style = MAX(style, table_cell_at(table, row, column).style);
    return style;
}

/* The caller frees it, with free. */
static char *lay_out(const Table *table) {
    struct libscols_table *layout = scols_new_table();
    scols_table_enable_noheadings(layout, !table->headed);
    scols_table_enable_noencoding(layout, true);
    scols_table_set_termforce(layout, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(layout, "  ");
    for (char **name = table->headings; *name; name++) {
        const bool right = **name == '>';
        scols_table_new_column(layout, *name + right, 0, right ? SCOLS_FL_RIGHT : 0);
    }
    for (guint row = 0; row < table_rows(table); row++) {
        struct libscols_line *line = scols_table_new_line(layout, NULL);
        for (guint column = 0; column < table->columns; column++)
            scols_line_set_data(line, column, table_cell_at(table, row, column).text);
    }
    char *text = NULL;
    scols_print_table_to_string(layout, &text);
    scols_unref_table(layout);
    return text;
}

static void print_aligned(const Table *table, const Terminal *terminal, int indent) {
    char *text = lay_out(table), *rest = text;
    for (int row = table->headed ? -1 : 0; rest && row < (int)table_rows(table); row++) {
        const Style style = row < 0 ? STYLE_DIM : table_row_style(table, row);
        terminal_print(terminal, style, "%*s%s", indent, "", g_strchomp(strsep(&rest, "\n")));
        terminal_print(terminal, STYLE_PLAIN, "\n");
    }
    free(text);
}

void table_finish(Table *table, const Terminal *terminal, int indent) {
    if (table->cells->len && terminal->surface)
        terminal->surface->table(terminal->surface, table);
    else if (table->cells->len)
        print_aligned(table, terminal, indent);
    g_strfreev(table->headings);
    g_array_unref(table->cells);
    g_free(table);
}
