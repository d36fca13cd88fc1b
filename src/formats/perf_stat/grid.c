#include "formats/perf_stat/grid.h"

#include <inttypes.h>
#include <string.h>

#define WRAPPED_COUNT 9e18 /* LIKWID prints a count that went below zero as nearly 2^64 */

static const char *cell_at(const GridLine *line, guint at) {
    return line && at < line->cells->len ? line->cells->pdata[at] : "";
}

static bool is_number(const char *cell) {
    return numeral_is_valid(quantity_read(cell).numeral);
}

GridLine *grid_line_create(GPtrArray *cells, int64_t number) {
    GridLine *line = g_new0(GridLine, 1);
    *line = (GridLine){cells, number, label_read(cells->pdata[0])};
    FOR_EACH (const char, cell, cells) line->numbers += is_number(cell);
    for (guint at = 1; !line->label.familiar && line->numbers && cells->len > 2 && at < cells->len; at++) {
        const bool among_numbers = line->numbers + 1 == cells->len,
                   after_a_name = at == 1 && !is_number(cells->pdata[0]);
        if (is_number(cells->pdata[at]) || !(after_a_name || (among_numbers && line->numbers > 1))) continue;
        const Label label = label_read(cells->pdata[at]);
        if (label.familiar) line->label = label, line->name_at = at;
    }
    return line;
}

GridLine *grid_line_copy(const GridLine *line) {
    return grid_line_create(g_ptr_array_copy(line->cells, (GCopyFunc)(void (*)(void))g_strdup, NULL), line->number);
}

void grid_line_destroy(GridLine *line) {
    g_ptr_array_unref(line->cells);
    g_free(line);
}

static bool has_no_value(const char *cell) {
    return !*cell || *cell == '<' ||
           ONE_OF(cell, "-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "nil", "?");
}

bool grid_line_is_heading(const GridLine *line) {
    guint words = 0;
    FOR_EACH (const char, cell, line->cells) words += !has_no_value(cell);
    return line->numbers == 0 && words >= 2 && !(line->label.kind == LABEL_EVENT && !line->label.familiar);
}

typedef struct {
    const Grid *grid;
    const GridLine *head; /* or NULL */
    DecimalMark mark;
    bool in_percent; /* shares that have no unit are */
    GPtrArray *runs;
} Reading;

static DecimalMark decimal_mark(const Grid *grid) {
    int64_t lead = 0;
    FOR_EACH (const GridLine, line, grid->lines)
        FOR_EACH (const char, cell, line->cells) {
            const Numeral numeral = quantity_read(cell).numeral;
            lead += !isnan(numeral.with[MARK_POINT]) - !isnan(numeral.with[MARK_COMMA]);
        }
    return lead < 0 ? MARK_COMMA : MARK_POINT;
}

static bool has_percentages(const Grid *grid) {
    FOR_EACH (const GridLine, line, grid->lines)
        if (line->label.kind == LABEL_SHARE &&
            numeral_ungrouped(quantity_read(cell_at(line, line->name_at + 1)).numeral) > 1)
            return true;
    return false;
}

static void run_free(void *item) {
    GridRun *run = item;
    g_free(run->label);
    g_free(run->problem);
    g_ptr_array_unref(run->figures);
    g_free(run);
}

static GridRun *add_run(const Reading *reading, const char *label) {
    GridRun *run = g_new(GridRun, 1);
    *run = (GridRun){g_strdup(label), NULL, g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(reading->runs, run);
    return run;
}

/* In single events, seconds, GHz or a fraction; NAN where the unit does not fit the label. */
static double amount_of(const Reading *reading, const Label *label, Quantity quantity) {
    const Unit unit = quantity.unit.kind ? quantity.unit : label->unit;
    const double number = numeral_value(quantity.numeral, reading->mark), value = number * unit.scale;
    const bool clock = label->kind == LABEL_EVENT && event_is_clock(label->name);
    if (label->unit.kind == UNIT_OTHER) return NAN;
    if (label->kind == LABEL_TIME) return unit.kind == UNIT_TIME || (!unit.kind && !label->needs_unit) ? value : NAN;
    if (clock && !unit.kind) return number / (number >= 1e8 && number == trunc(number) ? 1e9 : 1e3);
    if (clock) return unit.kind == UNIT_TIME ? value : NAN;
    if (label->kind == LABEL_EVENT && !unit.kind) /* a count is whole */
        return numeral_is_ambiguous(quantity.numeral) ? numeral_whole(quantity.numeral) : number;
    if (label->kind == LABEL_EVENT) return unit.kind == UNIT_MULTIPLE ? round(value) : NAN;
    if ((label->kind == LABEL_SHARE || figure_is_share(label->name)) && !unit.kind)
        return reading->in_percent || number > 1 ? number / 100 : number;
    return !unit.kind || unit.kind == UNIT_PERCENT || unit.kind == UNIT_FREQUENCY ? value : NAN;
}

static void fill_row(GridFigure *figure, double amount) {
    const Label *label = &figure->label;
    Row *row = &figure->row;
    const bool clock = label->kind == LABEL_EVENT && event_is_clock(label->name);
    row->tabular = true;
    row->familiar = label->familiar;
    row->value = numeral_of(clock ? amount * 1000 : amount);
    if (clock) row->unit = "msec";
    if (label->kind == LABEL_EVENT) row->kind = ROW_COUNT, row->event = label->name;
    if (label->kind == LABEL_TIME) row->kind = label_time_kind(label);
    if (label->kind == LABEL_FIGURE) row->figure = (Figure){label->name, amount};
    if (label->kind == LABEL_SHARE) g_strlcpy(row->metric, label->name, sizeof row->metric), row->metric_share = amount;
}

static Row *add_figure(GridRun *run, const Label *label, double amount, const GridLine *line) {
    GridFigure *figure = g_new(GridFigure, 1);
    *figure = (GridFigure){ROW_EMPTY, *label, line};
    fill_row(figure, amount);
    g_ptr_array_add(run->figures, figure);
    return &figure->row;
}

static bool has_amounts(const GridRun *run) {
    FOR_EACH (const GridFigure, figure, run->figures)
        if (figure->label.familiar && numeral_is_valid(figure->row.value)) return true;
    return false;
}

/* A count with no value is kept, to be reported. One in another unit, such as a percentage, is another figure. */
static Row *add_cell(const Reading *reading, GridRun *run, const Label *label, const GridLine *line, guint at) {
    const char *cell = cell_at(line, at);
    const Quantity quantity = quantity_read(cell);
    const double amount = amount_of(reading, label, quantity);
    const bool unread = label->familiar && !label->vague && !numeral_is_valid(quantity.numeral);
    const bool lacking = unread && label->kind == LABEL_EVENT;
    if (unread && !lacking && !run->problem)
        run->problem = g_strdup_printf("A value of %s is left out (line %" PRId64 ": \"%.40s\" is not a number).",
                                       label->name, line->number, cell);
    if (!label->kind || (isnan(amount) && !lacking)) return NULL;
    Row *row = add_figure(run, label, amount, line);
    row->printed = cell;
    row->spread = quantity.spread;
    if (*cell == '<') row->status = strcasestr(cell, "supported") ? COUNT_NOT_SUPPORTED : COUNT_NOT_COUNTED;
    return row;
}

static bool is_derived(const char *heading) {
    static GRegex *pattern;
    if (!pattern)
        pattern =
            g_regex_new("^[+-]?%|%\\)?$|\\bvs\\b|^(\\w+ )?(delta|diff(erence)?|change|ratio|speed-?up|slowdown|"
                        "improvement|reduction|gain|factor|std ?dev|stddev|error|notes?|comments?|units?|min|max)\\b",
                        G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match(pattern, heading, 0, NULL) || strstr(heading, "\u0394");
}

/* Aligned columns may have no heading over their labels. */
static const char *heading_of(const Reading *reading, const GridLine *line, guint at) {
    const bool shifted = reading->head && reading->grid->aligned && reading->head->cells->len + 1 == line->cells->len;
    return cell_at(reading->head, at - shifted);
}

static bool names_figure_of(const GridRun *run, const GridLine *line) {
    FOR_EACH (const GridFigure, figure, run->figures)
        if (g_str_equal(cell_at(figure->line, figure->line->name_at), cell_at(line, line->name_at))) return true;
    return false;
}

/* A column holds another run where its labels start again. It holds changes where any of its amounts has a sign. */
static void read_column(const Reading *reading, guint at) {
    const guint first = reading->runs->len;
    GridRun *run = NULL;
    bool derived = false;
    FOR_EACH (const GridLine, line, reading->grid->lines) {
        if (line == reading->head || !line->label.kind || at == line->name_at || at >= line->cells->len) continue;
        const char *heading = heading_of(reading, line, at), *cell = cell_at(line, at);
        derived |= (!run && is_derived(heading)) || (strchr("+-", *cell) && is_number(cell));
        if (derived) break;
        const bool again = run && is_number(cell) && !strchr(cell, '%') && names_figure_of(run, line);
        g_autofree char *label = *heading ? g_strdup(heading) : g_strdup_printf("column %u", at + 1);
        if (!run || again) run = add_run(reading, label);
        add_cell(reading, run, &line->label, line, at);
    }
    if (derived) g_ptr_array_set_size(reading->runs, (int)first);
}

static void read_columns(const Reading *reading) {
    guint width = 0;
    FOR_EACH (const GridLine, line, reading->grid->lines) width = MAX(width, line->cells->len);
    for (guint at = 0; at < width; at++) read_column(reading, at);
}

static char *name_of_row(const GridLine *line, const Label *labels, guint shift) {
    GString *name = g_string_new(NULL);
    for (guint at = 0; at < line->cells->len && (at < shift || !labels[at - shift].kind); at++)
        g_string_append_printf(name, "%s%s", at ? " " : "", cell_at(line, at));
    return g_string_free(name, false);
}

/* The rows of perf's --metric-only are the CPUs or the intervals of one run. */
static void read_row(const Reading *reading, const GridLine *line, const Label *labels) {
    const guint width = reading->head->cells->len, shift = reading->grid->aligned && line->cells->len == width + 1;
    const char *first = cell_at(line, 0);
    const bool timed = text_is_timestamp(first);
    const char *scope = text_is_cpus(cell_at(line, timed)) ? cell_at(line, timed) : "";
    const bool part = timed || *scope;
    g_autofree char *name = name_of_row(line, labels, shift);
    if (!part && (is_derived(name) || (reading->runs->len && ONE_OF(name, "total", "sum", "mean", "average")))) return;
    GridRun *run = part && reading->runs->len ? reading->runs->pdata[0] : add_run(reading, part ? "" : name);
    for (guint at = 0; at < width; at++) {
        if (part && ONE_OF(cell_at(reading->head, at), "cpus", "time")) continue;
        Row *row = add_cell(reading, run, &labels[at], line, at + shift);
        if (row && part) row->scope = scope, row->time_s = timed ? numeral_ungrouped(numeral_read(first)) : NAN;
    }
}

static bool read_rows(const Reading *reading) {
    if (!reading->head) return false;
    g_autofree Label *labels = g_new(Label, reading->head->cells->len);
    int across = 0, down = 0;
    FOR_EACH (const char, cell, reading->head->cells) across += (labels[cell_index] = label_read(cell)).familiar;
    FOR_EACH (const GridLine, line, reading->grid->lines) down += line != reading->head && line->label.familiar;
    if (across <= down) return false;
    FOR_EACH (const GridLine, line, reading->grid->lines)
        if (line != reading->head) read_row(reading, line, labels);
    return true;
}

/* LIKWID has a column for each hardware thread, and then sums them up in a table whose labels end in STAT. */
static bool is_likwid_column(const char *heading, const GridLine *line) {
    if (g_str_has_suffix(cell_at(line, 0), " STAT"))
        return ONE_OF(heading, line->label.kind == LABEL_EVENT  ? "sum"
                               : line->label.kind == LABEL_TIME ? "max"
                                                                : "avg");
    const char *number = strrchr(heading, ' ');
    return number && g_ascii_isdigit(number[1]) &&
           (!g_ascii_strncasecmp(heading, "HWThread ", 9) || !g_ascii_strncasecmp(heading, "Core ", 5));
}

/* Counts add up, the threads run side by side, and an idle one has ratios of 0. */
static void read_likwid_line(const Reading *reading, GridRun *run, const GridLine *line) {
    double sum = 0, most = NAN, busy = 0;
    for (guint at = 1; at < line->cells->len; at++) {
        if (!is_likwid_column(cell_at(reading->head, at), line)) continue;
        const double amount = amount_of(reading, &line->label, quantity_read(cell_at(line, at)));
        sum += fmax(amount, 0), most = fmax(most, amount), busy += amount > 0;
    }
    if (isnan(most)) return;
    const LabelKind kind = line->label.kind;
    const double amount = kind == LABEL_EVENT ? sum : kind == LABEL_TIME ? most : ratio(sum, busy);
    Row *row = add_figure(run, &line->label, amount < WRAPPED_COUNT ? amount : NAN, line);
    row->printed = "1.8e19";
    row->distinct = true;
    row->restated = kind != LABEL_EVENT || g_str_has_suffix(cell_at(line, 0), " STAT");
    if (kind == LABEL_EVENT) row->instance = cell_at(line, 1);
}

static bool read_likwid(const Reading *reading) {
    const GridLine *last = reading->grid->lines->pdata[reading->grid->lines->len - 1];
    bool known = false;
    for (guint at = 1; reading->head && at < reading->head->cells->len; at++)
        known |= is_likwid_column(cell_at(reading->head, at), last);
    if (!known || !ONE_OF(cell_at(reading->head, 0), "event", "metric", "region info")) return false;
    GridRun *run = add_run(reading, "");
    FOR_EACH (const GridLine, line, reading->grid->lines)
        if (line != reading->head && line->label.kind) read_likwid_line(reading, run, line);
    return true;
}

static const GridLine *head_of(const Grid *grid) {
    const GridLine *first = grid->lines->pdata[0];
    const GridLine *last = grid->lines->pdata[grid->lines->len - 1];
    const bool named_by_numbers = !first->label.familiar && (!grid->aligned || last->cells->len > 2);
    return grid_line_is_heading(first) || (named_by_numbers && !first->label.kind) ? first : NULL;
}

static void drop_vague_times(const GridRun *run) {
    int times = 0;
    FOR_EACH (const GridFigure, figure, run->figures) times += figure->row.kind == ROW_ELAPSED;
    for (guint i = run->figures->len; times > 1 && i--;)
        if (((GridFigure *)run->figures->pdata[i])->label.vague) g_ptr_array_remove_index(run->figures, i);
}

static void tidy(GPtrArray *runs) {
    FOR_EACH (const GridRun, run, runs) drop_vague_times(run);
    for (guint i = runs->len; i--;)
        if (!has_amounts(runs->pdata[i])) g_ptr_array_remove_index(runs, i);
    GridRun *only = runs->len == 1 ? runs->pdata[0] : NULL;
    if (only && (g_str_has_prefix(only->label, "column ") || ONE_OF(only->label, "value", "count")))
        *only->label = '\0';
}

static bool names_a_figure(const Grid *grid) {
    FOR_EACH (const GridLine, line, grid->lines)
        if (line->label.familiar || (line_index > 0 && line->numbers)) return true;
    return false;
}

GPtrArray *grid_runs(const Grid *grid) {
    GPtrArray *runs = g_ptr_array_new_with_free_func(run_free);
    if (!names_a_figure(grid)) return runs;
    const Reading reading = {grid, head_of(grid), decimal_mark(grid), has_percentages(grid), runs};
    if (read_likwid(&reading)) return runs;
    if (!read_rows(&reading)) read_columns(&reading);
    tidy(runs);
    return runs;
}
