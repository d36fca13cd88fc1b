#include "jobs/export.h"

#include "jobs/load.h"
#include "jobs/report.h"
#include "linux/files.h"

static StackTable *stacks_of_document(const ExportRequest *request, GError **error) {
    g_autoptr(GPtrArray) runs = load_runs(request->input, error);
    if (!runs) return NULL;
    const Run *run = runs->pdata[0];
    const char *label = file_label(request->input);
    if (request->choices.event || request->time.given || sample_filter_is_set(&request->filter))
        return fail(error, "%s is a saved Run, which has added its samples up: choosing among them needs a recording",
                    label),
               NULL;
    g_autoptr(StackTable) table = run->call_tree && !run->comparison ? stack_table_of_run(run, label) : NULL;
    if (table && table->samples->len) return g_steal_pointer(&table);
    fail(error, "%s holds no profile: make one with `cpuwhy record -g CMD`, or `cpuwhy --save FILE -- CMD`", label);
    return NULL;
}

StackTable *export_stacks(const ExportRequest *request, GPtrArray *warnings, GError **error) {
    if (!g_str_equal(request->input, "-") && !recording_is_at(request->input))
        return stacks_of_document(request, error);
    g_autoptr(Recording) recording = report_open(request->input, &request->time, &request->filter, error);
    StackTable *table = recording ? recorded_stacks(recording, &request->choices, error) : NULL;
    if (table) recording_warn(recording, warnings);
    return table;
}
