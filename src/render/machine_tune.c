#include "model/setting_rules.h"
#include "render/findings.h"
#include "render/machine.h"
#include "render/table.h"

#include <string.h>

static const struct {
    const char *words;
    Style style;
} fates[] = {
    [CHANGE_PLANNED] = {"would change", STYLE_PLAIN}, [CHANGE_SKIPPED] = {"not changed", STYLE_WARN},
    [CHANGE_MADE] = {"changed", STYLE_PLAIN},         [CHANGE_RESTORED] = {"changed and put back", STYLE_PLAIN},
    [CHANGE_STUCK] = {"NOT PUT BACK", STYLE_BAD},
};

static bool are_alike(const Change *a, const Change *b) {
    return g_str_equal(a->setting, b->setting) && a->state == b->state && g_strcmp0(a->reason, b->reason) == 0;
}

static void add_row(Table *table, const Change *change, guint files, bool same_before, bool same_after) {
    const Style style = fates[change->state].style;
    g_autofree char *title =
        g_str_equal(change->setting, "smt") ? g_strdup("Sibling threads online") : setting_title(change->setting);
    table_cell(table, style, "%s", title);
    table_cell(table, style, "%s -> %s", same_before ? change->before : "various",
               same_after ? change->after : "various");
    table_cell(table, style, "%s%s%s", fates[change->state].words, change->reason ? ": " : "", change->reason ?: "");
    if (files > 1)
        table_cell(table, style, "%u files", files);
    else
        table_cell(table, style, "%s", change->path ?: "the program's CPUs");
}

/* One row for the first change and all later ones like it, which it takes out of the list. */
static void add_group(Table *table, GPtrArray *left, bool one_by_one) {
    const Change *first = g_ptr_array_remove_index(left, 0);
    bool same_before = true, same_after = true;
    guint files = 1;
    for (guint i = left->len; i-- > 0 && !one_by_one && first->state != CHANGE_STUCK;) {
        const Change *other = left->pdata[i];
        if (!are_alike(first, other)) continue;
        same_before &= g_str_equal(first->before, other->before);
        same_after &= g_str_equal(first->after, other->after);
        g_ptr_array_remove_index(left, i);
        files++;
    }
    add_row(table, first, files, same_before, same_after);
}

void render_tune(const Terminal *terminal, const Run *run) {
    const Machine *machine = run->machine;
    const bool any = machine->changes->len > 0;
    if (machine->goal)
        terminal_print(terminal, STYLE_BOLD, "%s for the goal \"%s\"\n", any ? "Tuning" : "Nothing to change",
                       machine->goal);
    else
        terminal_print(terminal, STYLE_BOLD, "%s\n", any ? "Left by an earlier tune" : "Nothing to put back");
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_extend(left, machine->changes, NULL, NULL);
    Table *table = table_create("|||");
    while (left->len) add_group(table, left, terminal->verbose);
    table_finish(table, terminal, 3);
    render_warnings(terminal, run);
}
