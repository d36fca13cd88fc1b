/* Aligned tables. */
#pragma once

#include "model/hot_path.h"
#include "render/terminal.h"

typedef struct {
    char *text;
    Style style;
    const HotPath *path; /* see table_link */
} TableCell;

struct Table {
    char **headings; /* each with its '>' */
    guint columns;
    bool headed;         /* in text too */
    const char *meaning; /* see table_explain */
    GArray *cells;       /* TableCell, row by row */
};

/* Headings are separated by '|'; one that starts with '>' is right-aligned. With all of them empty there is no heading
 * row. */
Table *table_create(const char *headings);

/* The same, where only a page shows the headings. */
Table *table_create_unheaded(const char *headings);

/* For the columns whose headings come from data: what a page says of those that data/page/columns.ini and the glossary
 * do not know. The text must outlast the table. */
void table_explain(Table *table, const char *meaning);

/* Fills the next cell, starting a new row after the last column. */
void table_cell(Table *table, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* On a page, the last cell leads to this path's place in the flame graph. The path must outlast the table. */
void table_link(Table *table, const HotPath *path);

/* Prints the table, unless it has no rows, and frees it. */
void table_finish(Table *table, const Terminal *terminal, int indent);

guint table_rows(const Table *table);

/* Past the last cell that was filled, it is an empty one. */
TableCell table_cell_at(const Table *table, guint row, guint column);

/* The loudest of the row's styles. */
Style table_row_style(const Table *table, guint row);
