#include "render/explanation.h"

#include "render/counts.h"
#include "render/findings.h"

static void render_headline(const Terminal *terminal, const Run *run) {
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const char, word, run->command) g_string_append_printf(text, "%s%s", word_index ? " " : "", word);
    const char *target = run->counting ? run->counting->target : NULL;
    if (target) g_string_printf(text, "Counting (%s)", target);
    if (text->len == 0) g_string_assign(text, "The program");
    if (isnan(run->elapsed_s))
        g_string_append(text, " ran for a time that is not given");
    else
        g_string_append_printf(text, " ran for %s", format_seconds(run->elapsed_s).text);
    if (!isnan(run->user_s + run->kernel_s) && !target)
        g_string_append_printf(text, ", and used %s of CPU time in its own code and %s in the kernel",
                               format_seconds(run->user_s).text, format_seconds(run->kernel_s).text);
    terminal_paragraph(terminal, STYLE_BOLD, 0, "%s.", text->str);
}

void render_explanation(const Terminal *terminal, const Run *run) {
    render_headline(terminal, run);
    if (render_findings(terminal, run->findings, "the time") == 0) {
        terminal_print(terminal, STYLE_PLAIN, "\n");
        terminal_paragraph(
            terminal, STYLE_PLAIN, 0,
            "No cause found in these figures. `cpuwhy -- CMD` looks at the code itself, and `cpuwhy diff` "
            "holds them against a faster run.");
    }
    if (terminal->verbose || run->metrics->len == 0) render_counts(terminal, run->counts);
    render_metrics(terminal, run->metrics);
    render_warnings(terminal, run);
}
