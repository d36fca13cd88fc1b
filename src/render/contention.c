#include "model/contention.h"

#include "base/units.h"
#include "render/cells.h"
#include "render/findings.h"
#include "render/hardware_views.h"

#include <inttypes.h>

#define SELDOM_PARALLEL 0.05

enum { LINES = 5, ACCESSES = 12, INDENT = 3 };

static const char *const sharing_titles[SHARING_KINDS] = {"no sample shows both a writer and another thread",
                                                          "false sharing", "true sharing", "a lock"};

static const char *whole_of(const Contention *contention) {
    return contention->by_latency ? "sampled latency" : "samples";
}

static void add_access(Table *table, const LineAccess *access) {
    table_cell(table, STYLE_PLAIN, "%" PRId64, access->offset);
    table_figure(table, access->bytes == UNKNOWN ? NAN : access->bytes);
    table_cell(table, STYLE_PLAIN, "%s", !access->writes ? "reads" : access->reads ? "updates" : "writes");
    table_cell(table, STYLE_PLAIN, "%" PRId64 " %s", access->thread, access->name ?: "");
    table_cell(table, STYLE_PLAIN, "%s", format_count(access->samples).text);
    table_cell(table, STYLE_PLAIN, "%s", format_count(access->contended).text);
    table_cell(table, STYLE_PLAIN, "%s", access->data ?: "");
    table_place(table, access->where);
}

static bool is_among_busiest(const ContendedLine *line, const LineAccess *access) {
    int busier = 0;
    FOR_EACH (const LineAccess, other, line->accesses)
        busier += other->contended > access->contended ||
                  (other->contended == access->contended && other->samples > access->samples);
    return busier < ACCESSES;
}

static void render_line(const Terminal *terminal, const Contention *contention, const ContendedLine *line) {
    terminal_print(terminal, STYLE_BOLD, "\nLine 0x%" PRIx64 "%s%s: %s\n", line->address, line->data ? " in " : "",
                   line->data ?: "", sharing_titles[line->sharing]);
    terminal_print(terminal, STYLE_PLAIN, "%*s%.1f%% of the %s; %" PRId64 " thread%s", INDENT, "", 100 * line->share,
                   whole_of(contention), line->threads, line->threads == 1 ? "" : "s");
    if (!isnan(line->latency_cycles))
        terminal_print(terminal, STYLE_PLAIN, "; %s cycles for a contended load",
                       format_rounded(line->latency_cycles).text);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    Table *table = table_create(">offset|>bytes||thread|>samples|>waited|data|line");
    guint shown = 0;
    FOR_EACH (const LineAccess, access, line->accesses)
        if (terminal->verbose || is_among_busiest(line, access)) add_access(table, access), shown++;
    table_finish(table, terminal, INDENT);
    if (shown < line->accesses->len)
        terminal_paragraph(terminal, STYLE_DIM, INDENT, "and %u more, with -v", line->accesses->len - shown);
}

static void render_headline(const Terminal *terminal, const Contention *contention) {
    const double share =
        contention->false_share + contention->true_share + contention->lock_share + contention->unknown_share;
    const bool alone = !contention->from_hardware && contention->parallel < SELDOM_PARALLEL * contention->samples;
    if (contention->line_count)
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "%s contended cache line%s %.1f%% of the %s.",
                           format_count(contention->line_count).text, contention->line_count == 1 ? " has" : "s have",
                           100 * share, whole_of(contention));
    else
        terminal_paragraph(terminal, STYLE_PLAIN, 0, "No contended cache line in %s samples%s.",
                           format_count(contention->samples).text,
                           !alone                 ? ""
                           : contention->parallel ? ": two threads seldom ran at once"
                                                  : ": no two threads ran at once");
}

void render_contention(const Terminal *terminal, const Run *run) {
    const Contention *contention = run->contention;
    if (!contention) return;
    render_headline(terminal, contention);
    render_findings(terminal, run->findings, "the time");
    const guint shown = terminal->verbose ? contention->lines->len : MIN(contention->lines->len, LINES);
    for (guint i = 0; i < shown; i++) render_line(terminal, contention, contention->lines->pdata[i]);
    terminal_print(terminal, STYLE_PLAIN, "\n");
    terminal_paragraph(
        terminal, STYLE_DIM, 0, "%s%s",
        contention->from_hardware
            ? "From the hardware's memory samples: a load waited if its line came from another core."
            : "From sampled registers and the decoded instructions: a sample waited if it came just after "
              "an access to a line that another running thread was using.",
        shown < contention->lines->len ? " -v shows more lines." : "");
}
