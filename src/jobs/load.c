#include "jobs/load.h"

#include "diagnose/count_checks.h"
#include "formats/json_outline.h"
#include "formats/perf_stat.h"
#include "linux/files.h"
#include "metrics/metrics.h"

#include <string.h>
#include <sys/stat.h>

/* One of the two is set by the first piece. */
typedef struct {
    GString *document;
    PerfStatReader *paste;
} Input;

/* perf stat -j starts with a brace too, and so may the measured program's own output. */
static bool starts_document(const char *bytes, size_t length) {
    g_autofree char *text = g_strndup(bytes, length);
    if (text[strspn(text, "\ufeff \t\r\n")] != '{') return false;
    return g_regex_match_simple("\"format\"\\s*:\\s*\\d", text, G_REGEX_RAW, 0) ||
           !g_regex_match_simple("\"(counter|metric)-value\"|counter stats for|seconds time elapsed", text,
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool take_piece(void *context, const char *bytes, size_t length, GError **error) {
    Input *input = context;
    if (!input->document && !input->paste && starts_document(bytes, length)) input->document = g_string_new(NULL);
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
        Metric *metric = record_copy(&metric_schema, share);
        const MetricDefinition *definition = metric_definition(share->name);
        if (definition && metric->value > definition->high) metric->standing = STANDING_HIGH;
        if (definition) metric->level = catalog_level(catalog_generic(), definition) ?: UNKNOWN;
        g_ptr_array_add(run->metrics, metric);
    }
}

static GPtrArray *runs_of(Input *input, GError **error) {
    if (!input->document) {
        if (!input->paste) input->paste = perf_stat_reader_create();
        GPtrArray *runs = perf_stat_finish(input->paste, error);
        for (guint i = 0; runs && i < runs->len; i++) complete_paste(runs->pdata[i]);
        return runs;
    }
    Run *run = run_from_text(input->document->str, input->document->len, error);
    if (!run) return NULL;
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_destroy);
    g_ptr_array_add(runs, run);
    if (run->metrics->len == 0) metrics_fill(run);
    return runs;
}

static GPtrArray *load(const char *path, const char *const *unwanted, GError **error) {
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > PERF_STAT_MAX_BYTES) {
        fail(error, "%s: a file may have at most %d MiB", path, (int)(PERF_STAT_MAX_BYTES / MIB));
        return NULL;
    }
    Input input = {0};
    const bool read = file_read_pieces(path, take_piece, &input, error);
    if (read && input.document && unwanted) json_empty_arrays(input.document, unwanted);
    GPtrArray *runs = read ? runs_of(&input, error) : NULL;
    if (read && !runs) g_prefix_error(error, "%s: ", file_label(path));
    if (input.document) g_string_free(input.document, true);
    if (input.paste) perf_stat_reader_destroy(input.paste);
    return runs;
}

GPtrArray *load_runs(const char *path, GError **error) {
    return load(path, NULL, error);
}

GPtrArray *load_outlines(const char *path, GError **error) {
    return load(path, (const char *[]){"loops", "activities", "threads", "lines", NULL}, error);
}
