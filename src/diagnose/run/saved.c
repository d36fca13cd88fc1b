#include "diagnose/run/saved.h"

#include "diagnose/run/contention.h"
#include "diagnose/run/diagnose.h"
#include "model/overview.h"
#include "model/time_base.h"

static void put_back(GPtrArray *findings, const Finding *tried) {
    guint place = 0;
    g_ptr_array_remove(findings, finding_find(findings, tried->cause));
    while (place < findings->len && ((Finding *)findings->pdata[place])->share >= tried->share) place++;
    g_ptr_array_insert(findings, place, schema_copy(&finding_schema, tried));
}

void diagnose_saved(Run *run) {
    g_autoptr(GPtrArray) findings = run->findings;
    run->findings = g_ptr_array_new_with_free_func(finding_schema.destroy);
    g_ptr_array_set_size(run->warnings, 0);
    diagnose(run);
    FOR_EACH (const Finding, finding, findings)
        if (finding->tried && cause_title(finding->cause)) put_back(run->findings, finding);
    if (run->try_problem) texts_add(run->warnings, "%s", run->try_problem);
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
