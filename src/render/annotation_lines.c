/* A listing's shares, added up by line of source. */
#include "model/annotation.h"
#include "render/annotation.h"
#include "render/table.h"

#include <inttypes.h>
#include <string.h>

#define LEAST_SHARE 0.005

typedef struct {
    const Place *where;
    double share;
} Line;

static int larger_line_first(const void *a, const void *b) {
    return larger_first((*(Line *const *)a)->share, (*(Line *const *)b)->share);
}

/* An instruction names its place only where that changes. */
static GPtrArray *lines_of(const Annotation *annotation) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Line *line = NULL;
    FOR_EACH (const ListedInstruction, row, annotation->instructions) {
        g_autofree char *name =
            row->where ? g_strdup_printf("%s:%" PRId64, row->where->file ?: "?", row->where->line) : NULL;
        if (name && !(line = g_hash_table_lookup(by_name, name))) {
            g_ptr_array_add(lines, line = g_memdup2(&(Line){row->where}, sizeof *line));
            g_hash_table_insert(by_name, g_steal_pointer(&name), line);
        }
        if (line) line->share += row->share;
    }
    g_ptr_array_sort(lines, larger_line_first);
    return lines;
}

void render_annotation_by_line(const Terminal *terminal, const Run *run) {
    render_annotation(terminal, run);
    g_autoptr(GPtrArray) lines = lines_of(run->annotation);
    terminal_print(terminal, STYLE_BOLD,
                   lines->len ? "\nBy line\n" : "\nIt has no lines of source: build it with -g.\n");
    Table *table = table_create(">share|line|source");
    FOR_EACH (const Line, line, lines) {
        if (line->share < LEAST_SHARE) break;
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * line->share);
        table_cell(table, STYLE_PLAIN, "%s:%" PRId64, basename(line->where->file ?: "?"), line->where->line);
        table_cell(table, STYLE_PLAIN, "%s", line->where->text ?: "");
    }
    table_finish(table, terminal, 2);
}
