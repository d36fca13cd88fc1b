#include "render/annotation.h"

#include "base/reals.h"
#include "base/units.h"
#include "model/annotation.h"
#include "render/findings.h"

#include <inttypes.h>
#include <string.h>

#define WARM 0.005
#define HOT 0.05
#define HOTTEST 0.25

enum {
    SHORT_FUNCTION = 50, /* instructions; it is never folded */
    SHORT_LOOP = 40,     /* if hot, it is shown whole */
    CONTEXT = 3,
    SHORTEST_FOLD = 4,
    FEWEST_SHOWN = 10, /* of the hottest instructions, however flat the profile */
    MOST_LANES = 5,
    MOST_ARROWS = 1000,
    TEXT_WIDTH = 36,
};

typedef struct {
    guint head, end; /* of the last instruction that jumps back */
    int lane;        /* from the inside; -1 if it is not drawn */
} Arrow;

typedef struct {
    const Terminal *terminal;
    ListedInstruction *const *rows;
    guint count;
    bool *shown;
    double *before; /* the shares of all the rows above each */
    GArray *arrows;
    int lanes, offset_width;
    bool with_landings;
} Page;

static double share_between(const Page *page, guint first, guint end) {
    return page->before[end] - page->before[first];
}

static int shorter_first(const void *a, const void *b) {
    const Arrow *first = a, *second = b;
    return larger_first(second->end - second->head, first->end - first->head);
}

static void find_arrows(Page *page) {
    g_autoptr(GHashTable) rows = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < page->count; i++) g_hash_table_insert(rows, &page->rows[i]->offset, GUINT_TO_POINTER(i + 1));
    for (guint i = page->count; i-- > 0 && page->arrows->len < MOST_ARROWS;) {
        const ListedInstruction *row = page->rows[i];
        const guint head = row->closes_loop ? GPOINTER_TO_UINT(g_hash_table_lookup(rows, &row->target)) : 0;
        if (!head || head - 1 > i) continue;
        g_hash_table_remove(rows, &row->target);
        if (page->count <= SHORT_FUNCTION || share_between(page, head - 1, i + 1) >= WARM)
            g_array_append_vals(page->arrows, &(Arrow){head - 1, i, -1}, 1);
    }
    g_array_sort(page->arrows, shorter_first);
}

/* Each arrow goes just outside all the shorter ones that it meets. */
static void assign_lanes(Page *page) {
    g_autofree uint8_t *taken = g_new0(uint8_t, page->count);
    for (guint i = 0; i < page->arrows->len; i++) {
        Arrow *arrow = &g_array_index(page->arrows, Arrow, i);
        int lane = 0;
        for (guint row = arrow->head; row <= arrow->end && lane < MOST_LANES; row++) lane = MAX(lane, taken[row]);
        if (lane == MOST_LANES) {
            g_array_remove_index(page->arrows, i--);
            continue;
        }
        memset(taken + arrow->head, lane + 1, arrow->end - arrow->head + 1);
        arrow->lane = lane;
        page->lanes = MAX(page->lanes, lane + 1);
    }
}

static void show_rows(const Page *page, int64_t first, int64_t last) {
    for (int64_t row = MAX(first, 0); row <= last && row < page->count; row++) page->shown[row] = true;
}

static double least_shown_share(const Page *page) {
    g_autoptr(GArray) shares = reals_create();
    for (guint i = 0; i < page->count; i++) reals_add(shares, page->rows[i]->share);
    sort_values(reals_values(shares), shares->len);
    return fmin(WARM, reals_values(shares)[page->count - FEWEST_SHOWN]);
}

static void choose_rows(const Page *page) {
    if (page->terminal->verbose || page->count <= SHORT_FUNCTION || page->before[page->count] <= 0) {
        show_rows(page, 0, page->count);
        return;
    }
    const double least = least_shown_share(page);
    for (int64_t i = 0; i < page->count; i++)
        if (page->rows[i]->share > 0 && page->rows[i]->share >= least) show_rows(page, i - CONTEXT, i + CONTEXT);
    for (guint i = 0; i < page->arrows->len; i++) {
        const Arrow *arrow = &g_array_index(page->arrows, Arrow, i);
        if (share_between(page, arrow->head, arrow->end + 1) < HOT) continue;
        show_rows(page, arrow->head, arrow->end - arrow->head < SHORT_LOOP ? arrow->end : arrow->head);
        show_rows(page, arrow->end, arrow->end);
    }
    for (guint end = 0, first = 0; end <= page->count; end++) {
        if (end < page->count && !page->shown[end]) continue;
        if (end - first < SHORTEST_FOLD) show_rows(page, first, end);
        first = end + 1;
    }
}

/* Beside a row, or in the gap that runs from above `row` to above `end`. */
static void print_arrows(const Page *page, guint row, guint end, bool beside) {
    const char *cells[MOST_LANES + 1] = {0};
    for (guint i = 0; i < page->arrows->len; i++) {
        const Arrow *arrow = &g_array_index(page->arrows, Arrow, i);
        const bool at_head = beside && arrow->head == row, at_end = beside && arrow->end == row;
        const char **cell = &cells[arrow->lane + 1];
        if (at_head || at_end) {
            *cell = at_head ? "┌" : "└";
            for (const char **inner = cells; inner < cell; inner++)
                *inner = !*inner ? "─" : g_str_equal(*inner, "│") ? "┼" : *inner;
            if (at_head) cells[0] = ">";
        } else if (arrow->head < end && arrow->end >= row && (arrow->head < row || arrow->end >= end)) {
            *cell = arrow->head < row && arrow->end >= end ? "│" : ":";
        }
    }
    for (int lane = page->lanes; lane >= 0; lane--)
        terminal_print(page->terminal, STYLE_PLAIN, "%s", cells[lane] ?: " ");
}

static Style style_of(double share) {
    return share >= HOTTEST ? STYLE_BAD : share >= HOT ? STYLE_WARN : STYLE_PLAIN;
}

static void print_share(const Page *page, double share, Style style) {
    if (share >= 0.0005)
        terminal_print(page->terminal, style, "%5.1f%% ", 100 * share);
    else
        terminal_print(page->terminal, STYLE_PLAIN, "%6s ", share > 0 ? "<0.1%" : "");
}

static void print_margin(const Page *page, double share, double sampled_share) {
    print_share(page, share, style_of(share));
    if (page->with_landings) print_share(page, sampled_share, STYLE_DIM);
}

static void print_source(const Page *page, guint row, const Place *where, const char *function) {
    g_autofree char *file = g_path_get_basename(where->file ?: "?");
    print_margin(page, 0, 0);
    print_arrows(page, row, row, false);
    terminal_print(page->terminal, STYLE_GOOD, " %s:%" PRId64, file, where->line);
    if (where->function && g_strcmp0(where->function, function) != 0)
        terminal_print(page->terminal, STYLE_GOOD, " in %s", where->function);
    if (where->text) terminal_print(page->terminal, STYLE_BOLD, "  %s", where->text);
    terminal_print(page->terminal, STYLE_PLAIN, "\n");
}

static void print_instruction(const Page *page, guint index) {
    const ListedInstruction *row = page->rows[index];
    g_autofree char *text =
        row->refers_to ? g_strdup_printf("%s <%s>", row->text, row->refers_to) : g_strdup(row->text);
    const char *direction = !row->target ? " " : row->target > row->offset ? "↓" : "↑";
    print_margin(page, row->share, row->sampled_share);
    print_arrows(page, index, index + 1, true);
    terminal_print(page->terminal, STYLE_DIM, "   %*" PRIx64 " %s ", page->offset_width, row->offset, direction);
    terminal_print(page->terminal, style_of(row->share), "%-*s", row->notes->len ? TEXT_WIDTH : 0, text);
    FOR_EACH (const char, note, row->notes)
        terminal_print(page->terminal, STYLE_WARN, "%s %s", note_index ? "," : " ;", note);
    terminal_print(page->terminal, STYLE_PLAIN, "\n");
}

static void print_fold(const Page *page, guint first, guint end) {
    print_margin(page, share_between(page, first, end), 0);
    print_arrows(page, first, end, false);
    terminal_print(page->terminal, STYLE_DIM, "   ... %s instructions", format_count(end - first).text);
    terminal_print(page->terminal, STYLE_PLAIN, "\n");
}

/* Returns whether anything was folded. */
static bool print_rows(const Page *page, const char *function) {
    const Place *line = NULL;
    guint hidden = 0;
    bool folded = false;
    for (guint i = 0; i < page->count; i++) {
        line = page->rows[i]->where ?: line;
        if (!page->shown[i]) {
            hidden++, folded = true;
            continue;
        }
        if (hidden) print_fold(page, i - hidden, i);
        if (line && (hidden || page->rows[i]->where)) print_source(page, i, line, function);
        print_instruction(page, i);
        hidden = 0;
    }
    if (hidden) print_fold(page, page->count - hidden, page->count);
    return folded;
}

static bool print_listing(const Terminal *terminal, const Annotation *annotation) {
    const guint count = annotation->instructions->len;
    if (!count) return false;
    g_autofree bool *shown = g_new0(bool, count);
    g_autofree double *before = g_new0(double, count + 1);
    g_autoptr(GArray) arrows = g_array_new(false, false, sizeof(Arrow));
    Page page = {terminal, (ListedInstruction **)annotation->instructions->pdata, count, shown, before, arrows};
    page.offset_width = (int)(g_bit_storage(page.rows[count - 1]->offset) + 3) / 4;
    page.with_landings = terminal->verbose && annotation->moved && !isnan(page.rows[0]->sampled_share);
    for (guint i = 0; i < count; i++) before[i + 1] = before[i] + page.rows[i]->share;
    find_arrows(&page);
    assign_lanes(&page);
    choose_rows(&page);
    terminal_print(terminal, STYLE_DIM, "\n%s\n", page.with_landings ? " share landed" : " share");
    return print_rows(&page, annotation->where ? annotation->where->function : NULL);
}

static void print_headline(const Terminal *terminal, const Annotation *annotation) {
    g_autofree char *label = annotation->where ? place_label(annotation->where) : NULL;
    terminal_print(terminal, STYLE_PLAIN, "%s has %.1f%% of %s", label ?: "The function", 100 * annotation->share,
                   annotation->event ?: "the CPU time");
    if (annotation->samples != UNKNOWN)
        terminal_print(terminal, STYLE_PLAIN, " (%s sample%s)", format_count(annotation->samples).text,
                       annotation->samples == 1 ? "" : "s");
    terminal_print(terminal, STYLE_PLAIN, ".\n");
}

void render_annotation(const Terminal *terminal, const Run *run) {
    const Annotation *annotation = run->annotation;
    print_headline(terminal, annotation);
    const bool folded = print_listing(terminal, annotation);
    bool traced = false;
    FOR_EACH (const ListedInstruction, row, annotation->instructions) traced |= row->notes->len && !annotation->event;
    render_warnings(terminal, run);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(terminal, STYLE_DIM, 0, "Shares are of this function's own samples, %s.%s%s",
                       annotation->moved ? "each moved back to the instruction that it waited for"
                                         : "which are precise and have not been moved",
                       traced ? " Notes are from instruction traces, with misses and mispredicts simulated." : "",
                       folded ? " -v unfolds the cold parts." : "");
}
