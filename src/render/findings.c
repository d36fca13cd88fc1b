#include "render/findings.h"

enum { INDENT = 3, PLACES_SHOWN = 3 };

static void render_place(const Terminal *terminal, const Place *place) {
    g_autofree char *label = place_label(place);
    terminal_print(terminal, STYLE_PLAIN, "%*s%s", INDENT, "", label);
    if (place->text) terminal_print(terminal, STYLE_DIM, "   %s", place->text);
    terminal_print(terminal, STYLE_PLAIN, "\n");
}

static void render_places(const Terminal *terminal, const Finding *finding) {
    FOR_EACH (const Contribution, part, finding->places) {
        if (!part->where || (part_index >= PLACES_SHOWN && !terminal->verbose)) continue;
        g_autofree char *label = place_label(part->where);
        terminal_print(terminal, STYLE_DIM, "%*s%-6s %2.0f%%  %s\n", INDENT, "",
                       part_index ? "" : "Where:", 100 * part->share, label);
    }
}

void render_remedy(const Terminal *terminal, const Finding *finding) {
    g_autofree char *gain = NULL;
    if (finding->gain_high >= 1.25 && isnan(finding->gain_low))
        gain = g_strdup_printf("Without this time, the run would be at most %.*f times as fast.",
                               finding->gain_high < 10, finding->gain_high);
    if (finding->advice) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "Try: %s", finding->advice);
    if (gain) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", gain);
    if (finding->settle) terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "To be sure: %s", finding->settle);
}

static void print_finding(const Terminal *terminal, const RankedFinding *ranked) {
    const Finding *finding = ranked->finding;
    terminal_print(terminal, STYLE_BOLD, "\n%d. %s", ranked->rank, finding_title(finding));
    if (!isnan(finding->share))
        terminal_print(terminal, STYLE_BOLD, ", about %.0f%% of %s", 100 * finding->share, ranked->whole);
    terminal_print(terminal, STYLE_PLAIN, " (%s)\n", confidence_names[finding->confidence]);
    if (finding->where) render_place(terminal, finding->where);
    FOR_EACH (const char, sentence, finding->evidence)
        terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", sentence);
    render_places(terminal, finding);
    render_remedy(terminal, finding);
}

int render_findings(const Terminal *terminal, const GPtrArray *findings, const char *whole) {
    int shown = 0, folded = 0;
    FOR_EACH (const Finding, finding, findings) {
        const bool small = finding->share < NOTABLE_SHARE;
        if (small && !terminal->verbose) continue;
        const RankedFinding ranked = {finding, ++shown, whole};
        if (terminal_draw(terminal, PICTURE_FINDING, &ranked))
            folded += small;
        else
            print_finding(terminal, &ranked);
    }
    return shown - folded;
}

const char *phase_title(const Phase *phase) {
    return phase->cause ? cause_title(phase->cause) ?: phase->cause : "No main cause";
}

void render_warnings(const Terminal *terminal, const Run *run) {
    if (run->warnings->len) terminal_print(terminal, STYLE_PLAIN, "\n");
    FOR_EACH (const char, warning, run->warnings) terminal_paragraph(terminal, STYLE_WARN, 0, "Note: %s", warning);
}
