#include "render/html/page.h"

#include <string.h>

enum { MOST_ROWS_IN_SIGHT = 30 }; /* a taller table scrolls */
enum { LONGEST_UNBROKEN = 32 };   /* bytes of a cell that stays on one line */

static bool is_right_aligned(const Table *table, guint column) {
    return table->headings[column][0] == '>';
}

static bool is_empty(const Table *table, guint column) {
    for (guint row = 0; row < table_rows(table); row++) {
        const char *text = table_cell_at(table, row, column).text;
        if (text[strspn(text, " ")]) return false;
    }
    return true;
}

/* Of a cell that is only a percentage; else NAN. */
static double share_in(const char *text) {
    char *end;
    const double percent = g_ascii_strtod(text, &end);
    return g_ascii_isdigit(*text) && g_str_equal(end, "%") && percent <= 100 ? percent / 100 : NAN;
}

static void add_cell(Page *page, TableCell cell, bool right) {
    const size_t indent = strspn(cell.text, " ");
    const char *text = cell.text + indent;
    const double share = right ? share_in(text) : NAN;
    page_add(page, "<td class=\"%s%s%s\"", style_class(cell.style), right ? " right" : "",
             !isnan(share)                     ? " share"
             : strlen(text) > LONGEST_UNBROKEN ? " long"
                                               : "");
    if (!isnan(share)) page_add(page, " style=\"--share:%.1f%%\"", 100 * share);
    page_add(page, ">");
    page_add_start(page, cell.text, indent);
    page_add_prose(page, text);
    page_add(page, "</td>");
}

static void add_headings(Page *page, const Table *table, const bool *shown) {
    page_add(page, "<thead><tr>");
    for (guint column = 0; column < table->columns; column++) {
        if (!shown[column]) continue;
        const bool right = is_right_aligned(table, column);
        page_add(page, right ? "<th class=right>" : "<th>");
        page_add_prose(page, table->headings[column] + right);
        page_add(page, "</th>");
    }
    page_add(page, "</tr></thead>\n");
}

void page_add_table(Surface *surface, const Table *table) {
    Page *page = (Page *)surface;
    flow_break(page);
    page->has_verdict = true;
    g_autofree bool *shown = g_new(bool, table->columns);
    for (guint column = 0; column < table->columns; column++) shown[column] = !is_empty(table, column);
    page_add(page, "<div class=\"table%s\"><table>", table_rows(table) > MOST_ROWS_IN_SIGHT ? " tall" : "");
    if (table->headed) add_headings(page, table, shown);
    for (guint row = 0; row < table_rows(table); row++) {
        page_add(page, "<tr class=%s>", style_class(table_row_style(table, row)));
        for (guint column = 0; column < table->columns; column++)
            if (shown[column]) add_cell(page, table_cell_at(table, row, column), is_right_aligned(table, column));
        page_add(page, "</tr>\n");
    }
    page_add(page, "</table></div>\n");
}
