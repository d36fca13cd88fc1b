#include "render/html/page.h"

#include <string.h>

enum {
    MOST_ROWS_IN_SIGHT = 30, /* a taller table scrolls */
    LONGEST_UNBROKEN = 32,   /* a column with more bytes in a cell may wrap */
    PHONE_LETTERS = 44,      /* a wider table shows each row as a block there, so that no column is out of sight */
    PADDING_LETTERS = 3,
};

typedef struct {
    const char *heading;
    bool right;
    size_t longest; /* a column with nothing in it is left out */
    size_t indent;
} Column;

static Column column_of(const Table *table, guint index) {
    const bool right = table->headings[index][0] == '>';
    Column column = {table->headings[index] + right, right};
    for (guint row = 0; row < table_rows(table); row++) {
        const char *text = table_cell_at(table, row, index).text;
        column.longest = MAX(column.longest, strlen(text + strspn(text, " ")));
        column.indent = MAX(column.indent, strspn(text, " "));
    }
    return column;
}

/* Of a cell that is only a percentage; else NAN. */
static double share_in(const char *text) {
    char *end;
    const double percent = g_ascii_strtod(text, &end);
    return g_ascii_isdigit(*text) && g_str_equal(end, "%") && percent <= 100 ? percent / 100 : NAN;
}

static void add_cell(Page *page, TableCell cell, const Column *column) {
    const size_t indent = strspn(cell.text, " ");
    const double share = column->right ? share_in(cell.text + indent) : NAN;
    page_add(page, "<td class=\"%s%s%s", style_class(cell.style), column->right ? " right" : "",
             column->longest > LONGEST_UNBROKEN ? " long" : "");
    if (!isnan(share)) page_add(page, " share\" style=\"--share:%.1f%%", 100 * share);
    page_add(page, "\" data-label=\"%s\">", column->right ? column->heading : "");
    page_add_start(page, cell.text, indent);
    const guint frame = cell.path ? flame_frame_of(page->run, cell.path) : 0;
    if (frame)
        page_add(page, "<a href=\"#frame-%u\" title=\"Show it in the flame graph\">%s</a>", frame, cell.text + indent);
    else
        page_add_prose(page, cell.text + indent);
    page_add(page, "</td>");
}

static void add_headings(Page *page, const Table *table, const Column *columns) {
    bool any = false;
    for (guint i = 0; i < table->columns; i++) any |= columns[i].longest && *columns[i].heading;
    if (!any) return;
    page_add(page, "<thead><tr>");
    for (guint i = 0; i < table->columns; i++) {
        if (!columns[i].longest) continue;
        page_add(page, columns[i].right ? "<th class=right>" : "<th>");
        page_add_heading(page, columns[i].heading, table->meaning);
        page_add(page, "</th>");
    }
    page_add(page, "</tr></thead>\n");
}

void page_add_table(Surface *surface, const Table *table) {
    Page *page = (Page *)surface;
    flow_break(page);
    page->has_verdict = true;
    g_autofree Column *columns = g_new(Column, table->columns);
    for (guint i = 0; i < table->columns; i++) columns[i] = column_of(table, i);
    size_t width = 0;
    for (guint i = 0; i < table->columns; i++)
        if (columns[i].longest)
            width += MAX(columns[i].longest + columns[i].indent, strlen(columns[i].heading) + 1) + PADDING_LETTERS;
    page_add(page, "<div class=\"table%s%s\"><table>", table_rows(table) > MOST_ROWS_IN_SIGHT ? " tall" : "",
             width > PHONE_LETTERS ? " wide" : "");
    add_headings(page, table, columns);
    for (guint row = 0; row < table_rows(table); row++) {
        page_add(page, "<tr class=%s>", style_class(table_row_style(table, row)));
        for (guint i = 0; i < table->columns; i++)
            if (columns[i].longest) add_cell(page, table_cell_at(table, row, i), &columns[i]);
        page_add(page, "</tr>\n");
    }
    page_add(page, "</table></div>\n");
}
