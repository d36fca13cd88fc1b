#include "model/branch_profile.h"

#include "base/units.h"
#include "render/cells.h"
#include "render/hardware_views.h"

enum { ROWS = 15, INDENT = 3 };

static void render_branches(const Terminal *terminal, const BranchProfile *profile, bool worst) {
    const GPtrArray *branches = worst ? profile->worst : profile->hottest;
    if (branches->len) terminal_print(terminal, STYLE_BOLD, "\n%s branches\n", worst ? "Mispredicted" : "Hot");
    Table *table = table_create(">share|>taken|>mispredicted|>cycles|from|to");
    FOR_EACH (const TakenBranch, branch, branches) {
        if (branch_index == ROWS && !terminal->verbose) break;
        const double share =
            worst ? ratio(branch->mispredicted, profile->mispredicted) : ratio(branch->taken, profile->taken);
        table_cell(table, STYLE_PLAIN, "%.1f%%", 100 * share);
        table_cell(table, STYLE_PLAIN, "%s", format_count(branch->taken).text);
        table_cell(table, STYLE_PLAIN, branch->mispredicted == UNKNOWN ? "-" : "%.1f%%",
                   100 * ratio(branch->mispredicted, branch->taken));
        table_figure(table, branch->cycles);
        table_place(table, branch->from);
        table_place(table, branch->to);
    }
    table_finish(table, terminal, INDENT);
}

void render_branch_profile(const Terminal *terminal, const Run *run) {
    const BranchProfile *profile = run->branch_profile;
    if (!profile) return;
    terminal_print(terminal, STYLE_PLAIN, "%s taken branches in %s samples", format_count(profile->taken).text,
                   format_count(profile->samples).text);
    if (profile->mispredicted == UNKNOWN)
        terminal_print(terminal, STYLE_PLAIN, "; the hardware does not say which were mispredicted.\n");
    else
        terminal_print(terminal, STYLE_PLAIN, ", %.1f%% of them mispredicted.\n",
                       100 * ratio(profile->mispredicted, profile->taken));
    render_branches(terminal, profile, false);
    render_branches(terminal, profile, true);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(
        terminal, STYLE_DIM, 0,
        "From branch stacks, which hold taken branches alone. Cycles are since the taken branch before.");
}
