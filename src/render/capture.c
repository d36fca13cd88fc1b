#include "render/capture.h"

#include "base/units.h"
#include "model/capture.h"
#include "render/findings.h"

static void append_event(GString *text, const CapturedEvent *event) {
    g_string_append_printf(text, "%s%s sample%s of %s", text->len ? "; " : "", format_count(event->samples).text,
                           event->samples == 1 ? "" : "s", event->name);
    if (event->frequency != UNKNOWN) g_string_append_printf(text, " at %s Hz", format_count(event->frequency).text);
    if (event->period != UNKNOWN) g_string_append_printf(text, ", one in %s", format_count(event->period).text);
    if (event->precise) g_string_append_printf(text, ", by %s", event->precise);
}

static char *contents(const Capture *capture) {
    static const char *const stacks[] = {"", ", with stacks by frame pointers", ", with stacks",
                                         ", with stacks from the CPU's record of calls"};
    GString *text = g_string_new(NULL);
    FOR_EACH (const CapturedEvent, event, capture->events) append_event(text, event);
    g_string_append(text, stacks[capture->stacks]);
    if (capture->branches) g_string_append(text, capture->stacks ? " and branches" : ", with branches");
    if (capture->off_cpu) g_string_append(text, ", and time off the CPU");
    return g_string_free(text, false);
}

static void render_method(const Terminal *terminal, const Capture *capture) {
    if (capture->no_perf)
        terminal_paragraph(terminal, STYLE_DIM, 0, "From ptrace stops: %s.", capture->no_perf);
    else if (capture->no_counters)
        terminal_paragraph(terminal, STYLE_DIM, 0, "From timer samples, in place of cycles: %s.", capture->no_counters);
    if (capture->no_kernel)
        terminal_paragraph(
            terminal, STYLE_DIM, 0,
            "User space only: samples in the kernel need perf_event_paranoid 1 or less, or CAP_PERFMON.");
}

void render_capture(const Terminal *terminal, const Run *run) {
    const Capture *capture = run->capture;
    if (!capture) return;
    g_autofree char *what = contents(capture);
    terminal_paragraph(terminal, STYLE_PLAIN, 0, "Wrote %s to %s: %s.", format_bytes(capture->bytes).text,
                       capture->file, what);
    if (capture->old_file) terminal_paragraph(terminal, STYLE_DIM, 0, "The one before is now %s.", capture->old_file);
    render_method(terminal, capture);
    render_warnings(terminal, run);
}
