#include "jobs/load.h"

#include "diagnose/counts/checks.h"
#include "diagnose/run/saved.h"
#include "formats/json_outline.h"
#include "formats/perf_stat/reader.h"
#include "jobs/report.h"
#include "linux/files.h"
#include "linux/spool.h"
#include "metrics/metrics.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One of the three is set by the first piece. */
typedef struct {
    GString *document;
    PerfStatReader *paste;
    int recording; /* a copy of one that comes through a pipe, or -1 */
} Input;

static bool take_piece(void *context, const char *bytes, size_t length, GError **error) {
    Input *input = context;
    const bool is_first = !input->document && !input->paste && input->recording < 0;
    if (is_first && perf_data_starts(bytes, length) && (input->recording = spool_open(error)) < 0) return false;
    if (input->recording >= 0) return spool_add(input->recording, bytes, length, error);
    if (is_first && json_starts_run(bytes, length)) input->document = g_string_new(NULL);
    if (input->document) return file_gather_document(input->document, bytes, length, error);
    if (!input->paste) input->paste = perf_stat_reader_create();
    return perf_stat_feed(input->paste, bytes, length, error);
}

/* perf's printed top-down shares stand in only where the counts cannot give them. */
static void complete_paste(Run *run) {
    g_autoptr(GPtrArray) printed = g_steal_pointer(&run->metrics);
    run->metrics = g_ptr_array_new_with_free_func(metric_schema.destroy);
    check_counts(run);
    metrics_fill(run);
    /* The reader keeps the first set of shares, which on a hybrid CPU is the large cores'. */
    const Count *cycles = count_meaning(run->counts, MEANS_CYCLES);
    if (cycles && strstr(cycles->name, "cpu_atom")) return;
    FOR_EACH (const Metric, share, printed) {
        if (metric_principal(run->metrics, share->name) || metric_find(run->metrics, share->name)) continue;
        Metric *metric = schema_copy(&metric_schema, share);
        const MetricDefinition *definition = metric_definition(share->name);
        if (definition && metric->value > definition->high) metric->standing = STANDING_HIGH;
        if (definition) metric->level = catalog_level(catalog_generic(), definition) ?: UNKNOWN;
        g_ptr_array_add(run->metrics, metric);
    }
}

/* NULL for NULL. */
static GPtrArray *list_of(Run *run) {
    if (!run) return NULL;
    if (run->report) diagnose_recording(run);
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
    g_ptr_array_add(runs, run);
    return runs;
}

static Run *to_explain(Run *run) {
    if (!run) return NULL;
    g_free(run->job);
    run->job = g_strdup("explain");
    return run;
}

static GPtrArray *runs_of_text(Input *input, GError **error) {
    if (!input->document) {
        if (!input->paste) input->paste = perf_stat_reader_create();
        GPtrArray *runs = perf_stat_finish(input->paste, error);
        for (guint i = 0; runs && i < runs->len; i++) complete_paste(runs->pdata[i]);
        return runs;
    }
    Run *run = run_from_text(input->document->str, input->document->len, error);
    if (run && !run->report && run->metrics->len == 0) metrics_fill(run);
    return list_of(run);
}

static GPtrArray *runs_of(Input *input, const char *label, const ReportRequest *request, GError **error) {
    if (input->recording >= 0) {
        g_autoptr(Recording) recording = recording_open_descriptor(input->recording, label, error);
        return recording ? list_of(to_explain(report_recording(recording, request, error))) : NULL;
    }
    GPtrArray *runs = runs_of_text(input, error);
    if (!runs) g_prefix_error(error, "%s: ", label);
    return runs;
}

static GPtrArray *load(const char *path, const char *const *unwanted, const RecordingVisitor *const *views,
                       GError **error) {
    const ReportRequest request = {.least_share = NAN, .views = views, .whole = true};
    if (recording_is_at(path)) return list_of(to_explain(report_file(path, &request, error)));
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > PERF_STAT_MAX_BYTES) {
        fail(error, "%s: a file may have at most %d MiB", path, (int)(PERF_STAT_MAX_BYTES / MIB));
        return NULL;
    }
    Input input = {.recording = -1};
    const bool read = file_read_pieces(path, take_piece, &input, error);
    if (read && input.document) json_isolate_run(input.document);
    if (read && input.document && unwanted) json_empty_arrays(input.document, unwanted);
    GPtrArray *runs = read ? runs_of(&input, file_label(path), &request, error) : NULL;
    if (input.document) g_string_free(input.document, true);
    if (input.paste) perf_stat_reader_destroy(input.paste);
    if (input.recording >= 0) close(input.recording);
    return runs;
}

GPtrArray *load_runs(const char *path, GError **error) {
    return load(path, NULL, NULL, error);
}

GPtrArray *load_runs_with_views(const char *path, const RecordingVisitor *const *views, GError **error) {
    return load(path, NULL, views, error);
}

GPtrArray *load_outlines(const char *path, GError **error) {
    return load(path, (const char *[]){"loops", "activities", "threads", "lines", "nodes", "rows", NULL}, NULL, error);
}
