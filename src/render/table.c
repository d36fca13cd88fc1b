#include "render/table.h"

#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>

struct Table {
    struct libscols_table *layout;
    struct libscols_line *row;
    size_t cells;
    GArray *styles; /* of each row: the loudest of its cells' */
    bool headed;
};

Table *table_create(const char *headings) {
    Table *table = g_new0(Table, 1);
    table->layout = scols_new_table();
    table->styles = g_array_new(false, true, sizeof(Style));
    table->headed = headings[strspn(headings, "|>")] != '\0';
    scols_table_enable_noheadings(table->layout, !table->headed);
    scols_table_enable_noencoding(table->layout, true);
    scols_table_set_termforce(table->layout, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(table->layout, "  ");
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    for (char **name = names; *name; name++) {
        const bool right = **name == '>';
        scols_table_new_column(table->layout, *name + right, 0, right ? SCOLS_FL_RIGHT : 0);
    }
    return table;
}

void table_cell(Table *table, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const size_t column = table->cells++ % scols_table_get_ncols(table->layout);
    if (column == 0) {
        table->row = scols_table_new_line(table->layout, NULL);
        g_array_append_val(table->styles, style);
    }
    Style *row_style = &g_array_index(table->styles, Style, table->styles->len - 1);
    *row_style = MAX(*row_style, style);
    scols_line_refer_data(table->row, column, g_strdelimit(terminal_printable(text), "\n", ' '));
}

void table_finish(Table *table, const Terminal *terminal, int indent) {
    char *text = NULL;
    if (table->cells) scols_print_table_to_string(table->layout, &text);
    char *rest = text;
    for (int row = table->headed ? -1 : 0; rest && row < (int)table->styles->len; row++) {
        const Style style = row < 0 ? STYLE_DIM : g_array_index(table->styles, Style, row);
        terminal_print(terminal, style, "%*s%s", indent, "", g_strchomp(strsep(&rest, "\n")));
        terminal_print(terminal, STYLE_PLAIN, "\n");
    }
    free(text);
    scols_unref_table(table->layout);
    g_array_unref(table->styles);
    g_free(table);
}
