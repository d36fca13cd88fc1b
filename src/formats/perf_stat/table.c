#include "formats/perf_stat/table.h"

#include "formats/perf_stat/grid.h"

#include <string.h>

enum { MAX_LINES = 2048, LONGEST_LINE = 8192 };

struct TableReader {
    Grid grid;
    char mark;
    bool after_blank, last_after_blank;
    GPtrArray *tallies;
    GHashTable *by_label; /* the latest tally of each label, which a later table may add to */
    char *region;         /* LIKWID's name for the tables that follow */
    GError *error;
};

TableReader *table_reader_create(void) {
    TableReader *reader = g_new0(TableReader, 1);
    reader->grid.lines = g_ptr_array_new_with_free_func((GDestroyNotify)grid_line_destroy);
    reader->tallies = g_ptr_array_new_with_free_func((GDestroyNotify)tally_destroy);
    reader->by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return reader;
}

void table_reader_destroy(TableReader *reader) {
    g_ptr_array_unref(reader->grid.lines);
    g_free(reader->grid.heading);
    g_ptr_array_unref(reader->tallies);
    g_hash_table_unref(reader->by_label);
    g_free(reader->region);
    g_clear_error(&reader->error);
    g_free(reader);
}

static bool overlaps(const Tally *tally, const GridRun *run) {
    FOR_EACH (const GridFigure, figure, run->figures)
        if (!figure->row.restated && tally_holds(tally, &figure->row)) return true;
    return false;
}

/* People put times in one table and counts in the next, under the same headings. */
static void add_run(TableReader *reader, const GridRun *run) {
    Tally *tally = g_hash_table_lookup(reader->by_label, run->label);
    if (!tally || overlaps(tally, run)) {
        g_ptr_array_add(reader->tallies, tally = tally_create(NULL));
        tally_set_label(tally, *run->label ? run->label : reader->region ?: reader->grid.heading);
        g_hash_table_insert(reader->by_label, g_strdup(run->label), tally);
    }
    if (run->problem) tally_warn(tally, run->problem);
    FOR_EACH (const GridFigure, figure, run->figures)
        if (!reader->error) tally_add(tally, &figure->row, figure->line->number, &reader->error);
    if (!reader->error && reader->tallies->len > TALLY_MAX_RUNS)
        fail(&reader->error, "a file may hold %d runs", TALLY_MAX_RUNS);
}

/* Reads the lines that have gathered, but for the last `kept`. */
static void flush(TableReader *reader, guint kept) {
    GPtrArray *lines = reader->grid.lines;
    GridLine *last = kept ? g_ptr_array_steal_index(lines, lines->len - 1) : NULL;
    g_autoptr(GPtrArray) runs = lines->len && !reader->error ? grid_runs(&reader->grid) : NULL;
    for (guint i = 0; runs && i < runs->len && !reader->error; i++) add_run(reader, runs->pdata[i]);
    g_ptr_array_set_size(lines, 0);
    if (last) g_ptr_array_add(lines, last);
}

void table_reader_interrupt(TableReader *reader) {
    flush(reader, 0);
    reader->mark = '\0';
}

/* "Group 1: CLOCK" and "Region copy, Group 1: MEM", which LIKWID's CSV has after "TABLE,". */
static bool starts_region(TableReader *reader, const char *line) {
    const char *group = strstr(line, "Group ");
    if (!group || !g_ascii_isdigit(group[6])) return false;
    const char *region = strstr(line, "Region "), *start = region && region < group ? region : group;
    const bool in_csv = strstr(line, "TABLE,");
    if (!in_csv && group[6 + strspn(group + 6, "0123456789")] != ':') return false;
    table_reader_interrupt(reader);
    if (in_csv && !strstr(group, " Raw,")) return true;
    g_hash_table_remove_all(reader->by_label);
    g_free(reader->region);
    reader->region = g_strchomp(g_strndup(start, strcspn(start, ",")));
    return true;
}

/* A table too long to hold goes on under the same heading. */
static void make_room(TableReader *reader) {
    GPtrArray *lines = reader->grid.lines;
    if (lines->len < MAX_LINES) return;
    GridLine *heading = grid_line_copy(lines->pdata[0]);
    flush(reader, 0);
    g_ptr_array_add(lines, heading);
}

static bool add_line(TableReader *reader, GridLine *line, char mark, const char *heading) {
    GPtrArray *lines = reader->grid.lines;
    const bool parted = mark == ' ' && reader->after_blank && lines->len > 1 && !reader->last_after_blank;
    if (mark != reader->mark || parted || grid_line_is_heading(line)) flush(reader, 0);
    if (lines->len == 0) {
        g_free(reader->grid.heading);
        reader->grid.heading = g_strdup(heading);
    }
    make_room(reader);
    g_ptr_array_add(lines, line);
    reader->mark = mark;
    reader->grid.aligned = mark == ' ';
    reader->last_after_blank = reader->after_blank;
    reader->after_blank = false;
    return line->label.familiar && line->numbers;
}

static bool take_pairs(TableReader *reader, const char *line, int64_t line_number, const char *heading) {
    GPtrArray *names, *values;
    if (!cells_of_pairs(line, &names, &values)) return false;
    table_reader_interrupt(reader);
    add_line(reader, grid_line_create(names, line_number), '=', heading);
    g_ptr_array_add(reader->grid.lines, grid_line_create(values, line_number));
    table_reader_interrupt(reader);
    return true;
}

bool table_reader_take(TableReader *reader, const char *line, int64_t line_number, const char *heading) {
    if (!line[strspn(line, "> \t")]) return reader->after_blank = true, false;
    if (line_is_rule(line)) { /* in Markdown it follows the heading, which may be of numbers */
        if (strchr(line, '|') && reader->last_after_blank && reader->grid.lines->len > 1) flush(reader, 1);
        return false;
    }
    if (starts_region(reader, line)) return false;
    if (strlen(line) < LONGEST_LINE && take_pairs(reader, line, line_number, heading)) return true;
    char mark = reader->mark;
    GPtrArray *cells = strlen(line) < LONGEST_LINE ? cells_split(line, &mark) : NULL;
    if (cells) return add_line(reader, grid_line_create(cells, line_number), mark, heading);
    table_reader_interrupt(reader);
    return false;
}

const GPtrArray *table_reader_tallies(const TableReader *reader) {
    return reader->tallies;
}

bool table_reader_failed(const TableReader *reader, GError **error) {
    if (reader->error) g_propagate_error(error, g_error_copy(reader->error));
    return reader->error;
}
