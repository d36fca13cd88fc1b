/* What one whole table says: which way its runs lie, which cells are amounts, and how its numbers are written. */
#pragma once

#include "formats/perf_stat/cells.h"

typedef struct {
    GPtrArray *cells; /* their text; at least two */
    int64_t number;
    Label label;   /* of the first cell that has a known one */
    guint name_at; /* which of them */
    guint numbers; /* how many cells start with one */
} GridLine;

typedef struct {
    GPtrArray *lines;
    char *heading; /* the text above it */
    bool aligned;  /* by spaces, so an empty cell leaves no trace */
} Grid;

/* Takes the cells. */
GridLine *grid_line_create(GPtrArray *cells, int64_t number);
GridLine *grid_line_copy(const GridLine *line);
void grid_line_destroy(GridLine *line);

/* Whether it has words where figures would be. */
bool grid_line_is_heading(const GridLine *line);

/* A cell as the row that perf would have printed. Its text points into the grid and into `label`. */
typedef struct {
    Row row;
    Label label;
    const GridLine *line;
} GridFigure;

typedef struct {
    char *label;        /* "" where the table has only one */
    char *problem;      /* about the first cell that should hold a number and does not; or NULL */
    GPtrArray *figures; /* GridFigure */
} GridRun;

/* GridRuns; none for a table of something else. */
GPtrArray *grid_runs(const Grid *grid);
