#include "jobs/load.h"

#include "diagnose/counts/pasted.h"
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

#define PIPED_TEXT_MAX_BYTES (64 * MIB)

/* The first piece sets `document`, `paste` or `recording`. */
typedef struct {
    GString *document;
    PerfStatReader *paste;
    bool endless;     /* it may be: it is not a regular file */
    GByteArray *held; /* its text after the first piece */
    int recording;    /* a copy of one that comes through a pipe, or -1 */
} Input;

/* Text is copied far faster than it is parsed, so a pipe that never ends is found out at once. */
static bool hold_text(Input *input, const char *bytes, size_t length, GError **error) {
    if (!input->held) input->held = g_byte_array_new();
    if (input->held->len + length > PIPED_TEXT_MAX_BYTES)
        return fail(error, "piped text may have at most %d MiB, and a file %d MiB", (int)(PIPED_TEXT_MAX_BYTES / MIB),
                    (int)(PERF_STAT_MAX_BYTES / MIB));
    g_byte_array_append(input->held, (const guint8 *)bytes, length);
    return true;
}

static bool take_piece(void *context, const char *bytes, size_t length, GError **error) {
    Input *input = context;
    const bool is_first = !input->document && !input->paste && input->recording < 0;
    if (is_first && perf_data_starts(bytes, length) && (input->recording = spool_open(error)) < 0) return false;
    if (input->recording >= 0) return spool_add(input->recording, bytes, length, error);
    if (is_first && json_starts_run(bytes, length)) input->document = g_string_new(NULL);
    if (input->document) return file_gather_document(input->document, bytes, length, error);
    if (input->paste && input->endless) return hold_text(input, bytes, length, error);
    if (!input->paste) input->paste = perf_stat_reader_create();
    return perf_stat_feed(input->paste, bytes, length, error);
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
        if (input->held && !perf_stat_feed(input->paste, (char *)input->held->data, input->held->len, error))
            return NULL;
        GPtrArray *runs = perf_stat_finish(input->paste, error);
        for (guint i = 0; runs && i < runs->len; i++) counts_complete_paste(runs->pdata[i]);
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
    const ReportRequest request = {.least_share = NAN, .views = views, .whole = true, .as_a_run = true};
    if (recording_is_at(path)) return list_of(to_explain(report_file(path, &request, error)));
    struct stat file;
    const bool regular =
        (g_str_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file)) == 0 && S_ISREG(file.st_mode);
    if (regular && file.st_size > PERF_STAT_MAX_BYTES) {
        fail(error, "%s: a file may have at most %d MiB", file_label(path), (int)(PERF_STAT_MAX_BYTES / MIB));
        return NULL;
    }
    Input input = {.endless = !regular, .recording = -1};
    const bool read = file_read_pieces(path, take_piece, &input, error);
    if (read && input.document) json_isolate_run(input.document);
    if (read && input.document && unwanted) json_empty_arrays(input.document, unwanted);
    GPtrArray *runs = read ? runs_of(&input, file_label(path), &request, error) : NULL;
    if (input.document) g_string_free(input.document, true);
    if (input.held) g_byte_array_unref(input.held);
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
