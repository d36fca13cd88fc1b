#include "cli/saved.h"

#include "cli/report.h"
#include "diagnose/counts/from_counts.h"
#include "diagnose/run/saved.h"
#include "render/annotation.h"
#include "render/capture.h"
#include "render/chart.h"
#include "render/comparison.h"
#include "render/counter_check.h"
#include "render/explanation.h"
#include "render/findings.h"
#include "render/lab.h"
#include "render/machine.h"
#include "render/mem.h"
#include "render/report.h"
#include "render/stat.h"

static void render_stat_explained(const Terminal *terminal, const Run *run) {
    render_stat(terminal, run);
    render_findings(terminal, run->findings, "the time");
}

static void render_only_charts(const Terminal *terminal, const Run *run) {
    render_charts(terminal, run->charts);
    render_warnings(terminal, run);
}

/* The first row that fits is taken. A document may have been edited, so each names the section that its renderer needs.
 */
static const struct {
    const char *job; /* or NULL for any */
    size_t section;
    Renderer render;
    void (*diagnose)(Run *run); /* or NULL */
} ways[] = {
    {"report", offsetof(Run, report), render_recording},
    {NULL, offsetof(Run, report), render_recording_explained},
    {NULL, offsetof(Run, annotation), render_annotation},
    {NULL, offsetof(Run, capture), render_capture},
    {NULL, offsetof(Run, profile), render_report, diagnose_saved},
    {NULL, offsetof(Run, comparison), render_comparison},
    {"lab", offsetof(Run, experiments), render_lab},
    {NULL, offsetof(Run, counter_check), render_counter_check},
    {"check", offsetof(Run, machine), render_check},
    {"mem", offsetof(Run, memory_tests), render_mem},
    {"tune", offsetof(Run, machine), render_tune},
    {"list", offsetof(Run, counting), render_countables},
    {"stat", offsetof(Run, counting), render_stat_explained, diagnose_from_counts},
};

Renderer saved_run_prepare(Run *run) {
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!G_STRUCT_MEMBER(void *, run, ways[i].section) || (ways[i].job && g_strcmp0(ways[i].job, run->job) != 0))
            continue;
        if (ways[i].diagnose) ways[i].diagnose(run);
        return ways[i].render;
    }
    if (run->charts->len && run->counts->len == 0) return render_only_charts;
    if (run->machine && run->counts->len == 0 && isnan(run->elapsed_s)) return render_machine;
    diagnose_from_counts(run);
    return render_explanation;
}
