/* A finding as a card. A small one is folded, and waits for the end of its section. */
#include "render/findings.h"
#include "render/html/page.h"

#include <inttypes.h>

static const char *const confidence_meanings[] = {
    [CONFIDENCE_POSSIBLE] = "It fits the evidence, which cannot settle it.",
    [CONFIDENCE_LIKELY] = "It follows from the evidence, but was not measured directly.",
    [CONFIDENCE_SHOWN] = "It was measured directly."};

static void add_title(Page *page, const RankedFinding *ranked) {
    const Finding *finding = ranked->finding;
    page_add(page, "<span class=rank>%d</span> <h3>", ranked->rank);
    page_add_prose(page, finding_title(finding));
    page_add(page, "</h3> <span class=\"term badge %s\" tabindex=0 data-meaning=\"%s\">%s</span>",
             confidence_names[finding->confidence], confidence_meanings[finding->confidence],
             confidence_names[finding->confidence]);
    if (!isnan(finding->share))
        page_add(page,
                 " <span class=cost>about <b>%.0f%%</b> of %s, %s</span><span class=meter style=\"--share:%.1f%%\">"
                 "</span>",
                 100 * finding->share, ranked->whole, source_names[finding->source], percent_within(finding->share));
}

static void add_source(Page *page, const Place *place) {
    g_autofree char *label = place_label(place);
    page_add(page, "<div class=source><p title=\"%s\">%s</p>", place->file ?: place->module ?: "", label);
    if (place->text) {
        page_add(page, "<p class=line>");
        if (place->line > 0) page_add(page, "<span class=dim>%" PRId64 "</span>", place->line);
        page_add(page, "<code>%s</code></p>", place->text);
    }
    page_add(page, "</div>\n");
}

static void add_places(Page *page, const Finding *finding) {
    Table *table = table_create_unheaded(">share|where|source");
    FOR_EACH (const Contribution, part, finding->places) {
        if (!part->where) continue;
        g_autofree char *label = place_label(part->where);
        table_cell(table, STYLE_PLAIN, "%.0f%%", 100 * part->share);
        table_cell(table, STYLE_PLAIN, "%s", label);
        table_cell(table, STYLE_PLAIN, "%s", part->where->text ?: "");
    }
    table_finish(table, &page->terminal, 0);
}

void draw_finding(Page *page, const void *subject) {
    const RankedFinding *ranked = subject;
    const Finding *finding = ranked->finding;
    const bool small = finding->share < NOTABLE_SHARE;
    GString *out = page->out;
    if (small) page->out = page->moved[END_OF_SECTION];
    page->has_verdict = page->in_findings = true;
    terms_begin_section(page->terms);
    page_add(page, small ? "<details class=finding><summary class=title>" : "<article class=finding><div class=title>");
    add_title(page, ranked);
    page_add(page, small ? "</summary>\n" : "</div>\n");
    if (finding->where) add_source(page, finding->where);
    FOR_EACH (const char, sentence, finding->evidence)
        terminal_paragraph(&page->terminal, STYLE_PLAIN, 0, "%s", sentence);
    add_places(page, finding);
    page_add(page, "<div class=remedy>");
    render_remedy(&page->terminal, finding);
    page_add(page, "</div></%s>\n", small ? "details" : "article");
    page->out = out;
}
