#include "diagnose/run/saved.h"

#include "diagnose/run/contention.h"
#include "diagnose/run/diagnose.h"
#include "model/overview.h"
#include "model/time_base.h"

/* Saved Runs mark the outcome of an experiment only by these words, of jobs/try.c. */
#define TRIED "Tried "
#define NOT_TRIED "--try "

static bool was_tried(const Finding *finding) {
    FOR_EACH (const char, sentence, finding->evidence)
        if (g_str_has_prefix(sentence, TRIED)) return true;
    return false;
}

static void put_back(GPtrArray *findings, const Finding *tried) {
    guint place = 0;
    g_ptr_array_remove(findings, finding_find(findings, tried->cause));
    while (place < findings->len && ((Finding *)findings->pdata[place])->share >= tried->share) place++;
    g_ptr_array_insert(findings, place, schema_copy(&finding_schema, tried));
}

void diagnose_saved(Run *run) {
    g_autoptr(GPtrArray) findings = run->findings, warnings = run->warnings;
    run->findings = g_ptr_array_new_with_free_func(finding_schema.destroy);
    run->warnings = g_ptr_array_new_with_free_func(g_free);
    diagnose(run);
    FOR_EACH (const Finding, finding, findings)
        if (was_tried(finding) && cause_title(finding->cause)) put_back(run->findings, finding);
    FOR_EACH (const char, warning, warnings)
        if (g_str_has_prefix(warning, NOT_TRIED)) texts_add(run->warnings, "%s", warning);
}

void diagnose_recording(Run *run) {
    const Overview *report = run->report;
    if (!run->profile) return;
    g_ptr_array_set_size(run->findings, 0);
    if (report->has_seconds && !run->contention) diagnose(run);
    if (run->contention) diagnose_contention(run);
    g_ptr_array_set_size(run->warnings, 0);
    FOR_EACH (const char, note, report->notes) texts_add(run->warnings, "%s", note);
}
