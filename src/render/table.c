#include "render/table.h"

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

Table *table_create_unheaded(const char *headings) {
    Table *table = table_create(headings);
    table->headed = false;
    return table;
}

void table_explain(Table *table, const char *meaning) {
    table->meaning = meaning;
}

void table_cell(Table *table, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const TableCell cell = {g_strdelimit(terminal_printable(text), "\n", ' '), style};
    g_array_append_val(table->cells, cell);
}

void table_link(Table *table, const HotPath *path) {
    g_array_index(table->cells, TableCell, table->cells->len - 1).path = path;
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

/* In a terminal's cells, which needs no locale. */
static int text_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : !g_unichar_iszerowidth(g_utf8_get_char(text));
    return width;
}

/* Row -1 is the headings. */
static const char *text_at(const Table *table, int row, guint column) {
    const char *heading = table->headings[column];
    return row < 0 ? heading + (*heading == '>') : table_cell_at(table, row, column).text;
}

static char *row_text(const Table *table, int row, const int *widths) {
    GString *line = g_string_new(NULL);
    for (guint column = 0; column < table->columns; column++) {
        const char *text = text_at(table, row, column);
        const int gap = widths[column] - text_width(text), before = *table->headings[column] == '>' ? gap : 0;
        g_string_append_printf(line, "%*s%s%*s  ", before, "", text, gap - before, "");
    }
    return g_strchomp(g_string_free(line, false));
}

static void print_aligned(const Table *table, const Terminal *terminal, int indent) {
    const int first = table->headed ? -1 : 0, rows = (int)table_rows(table);
    g_autofree int *widths = g_new0(int, table->columns);
    for (guint column = 0; column < table->columns; column++) {
        widths[column] = 1;
        for (int row = first; row < rows; row++)
            widths[column] = MAX(widths[column], text_width(text_at(table, row, column)));
    }
    for (int row = first; row < rows; row++) {
        g_autofree char *text = row_text(table, row, widths);
        terminal_print(terminal, row < 0 ? STYLE_DIM : table_row_style(table, row), "%*s%s", indent, "", text);
        terminal_print(terminal, STYLE_PLAIN, "\n");
    }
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
