#include "profile/path_context.h"

#include <string.h>

#include "base/patterns.h"
#include "profile/growth.h"
#include "symbols/source_constants.h"
#include "symbols/source_loops.h"

enum { MOST_CALLERS = 24, MOST_OUTER_LOOPS = 4, FEWEST_INTERRUPTIONS = 3 };

/* The outermost so far, until a loop is found that repeats it. */
typedef struct {
    char *work;
    Place *where;
} ConstantWork;

static void add_outer_loops(SourceLoop *loop, char *const *lines, int header) {
    for (; header && loop->outer->len < MOST_OUTER_LOOPS; header = outer_loop(lines, header))
        g_ptr_array_add(loop->outer, code_on_line(lines, header));
}

static const char *unqualified(const char *function) {
    const char *at = function + strlen(function);
    while (at > function && (g_ascii_isalnum(at[-1]) || at[-1] == '_')) at--;
    return at;
}

static bool is_over_items(char *const *lines, int header) {
    g_autofree char *first = code_on_line(lines, header), *body = loop_body(lines, header),
                    *loop = g_strjoin("\n", first, body, NULL);
    return header && (uses_its_item(first, loop) || text_matches(first, "\\.\\w+\\(.*(=>|->|\\|)"));
}

/* A loop on the work's own line is a part of it. */
static void find_constant_work(HotPath *path, ConstantWork *found, char *const *lines, CodeAddress code,
                               const SourceFrame *frame, const SourceFrame *inner) {
    const char *callee =
        inner && inner->function && *unqualified(inner->function) ? unqualified(inner->function) : NULL;
    char *work = constant_work(lines, frame->line, callee);
    if (work) {
        g_free(found->work);
        schema_destroy(&place_schema, found->where);
        *found = (ConstantWork){work, place_of_frame(code, frame)};
    }
    const int header = work && !callee ? outer_loop(lines, frame->line) : enclosing_loop(lines, frame->line);
    if (!found->work || path->same_result || !is_over_items(lines, header)) return;
    g_free(path->same_call);
    schema_destroy(&place_schema, path->same_call_at);
    path->same_call = g_steal_pointer(&found->work);
    path->same_call_at = g_steal_pointer(&found->where);
    path->same_result = true;
}

/* `inner` is the user's frame that this one calls, or NULL. */
static void read_line(HotPath *path, ConstantWork *constant, CodeAddress code, const SourceFrame *frame,
                      const SourceFrame *inner) {
    g_auto(GStrv) lines = source_lines(code.module, frame->file);
    const int header = lines ? enclosing_loop(lines, frame->line) : 0;
    g_autofree char *text = lines ? code_on_line(lines, frame->line) : NULL;
    if (text && !inner) add_definitions(lines, text, path->definitions);
    const char *callee = inner ? inner->function : path->under;
    if (header && callee && *unqualified(callee) && !path->same_call && !(path->loop && path->loop->outer_where) &&
        (path->same_call = invariant_call(lines, header, frame->line, unqualified(callee))))
        path->same_call_at = place_of_frame(code, frame);
    if (lines && constant) find_constant_work(path, constant, lines, code, frame, inner);
    const bool is_another = header && path->loop && frame->line != path->loop->where->line;
    if (is_another && !path->loop->outer_where) path->loop->outer_where = place_of_frame(code, frame);
    if (is_another) add_outer_loops(path->loop, lines, header);
    if (!header || path->loop) return;
    SourceLoop *loop = path->loop = schema_create(&source_loop_schema);
    loop->where = place_of_frame(code, frame);
    loop->line = header;
    loop->header = code_on_line(lines, header);
    loop->body = loop_body(lines, header);
    add_outer_loops(loop, lines, outer_loop(lines, header));
}

void describe_loops(HotPath *path, const Stack *stack, bool is_notable) {
    ConstantWork constant = {0};
    int seen = 0;
    const SourceFrame *inner = NULL;
    for (size_t i = 0; i < stack->depth; i++) {
        const CodeAddress code = stack->frames[i];
        const GArray *frames =
            code.module && !module_is_runtime(code.module) ? module_frames(code.module, code.offset) : NULL;
        for (guint f = 0; frames && f < frames->len && seen < MOST_CALLERS; f++) {
            const SourceFrame *frame = &g_array_index(frames, SourceFrame, f);
            if (!frame->users_own || !frame->file) continue;
            read_line(path, is_notable ? &constant : NULL, code, frame, inner);
            inner = frame, seen++;
            schema_destroy(&place_schema, path->root);
            path->root = place_of_frame(code, frame);
        }
    }
    g_free(constant.work);
    schema_destroy(&place_schema, constant.where);
}

static Trends growth_among(const SampleLog *log, GHashTable *owners, const HotPath *path, bool whole_loop) {
    const LoggedSample *samples = (const LoggedSample *)(void *)log->samples->data;
    g_autofree SamplePart *parts = g_new(SamplePart, log->samples->len);
    for (guint i = 0; i < log->samples->len; i++) {
        const HotPath *owner = g_hash_table_lookup(owners, samples[i].stack);
        const bool within = owner == path || (whole_loop && owner && hot_paths_share_loop(owner, path));
        parts[i] = within ? SAMPLE_WITHIN : owner && owner->where && owner->where->file ? SAMPLE_BESIDE : SAMPLE_APART;
    }
    return growth_of(samples, parts, log->samples->len);
}

/* A table that is built on first need takes one stretch of the run. */
static bool is_done_again(const SampleLog *log, GHashTable *owners, const HotPath *path) {
    guint within = 0, interruptions = 0;
    bool was_within = false;
    for (guint i = 0; i < log->samples->len; i++) {
        const HotPath *owner = g_hash_table_lookup(owners, g_array_index(log->samples, LoggedSample, i).stack);
        const bool is_within = owner && owner->same_call_at && place_equal(owner->same_call_at, path->same_call_at);
        if (!owner || !owner->root) continue;
        interruptions += is_within && within && !was_within;
        within += was_within = is_within;
    }
    return interruptions >= FEWEST_INTERRUPTIONS || within > 0.9 * log->samples->len;
}

void describe_growth(const GPtrArray *paths, const SampleLog *log, GHashTable *owners) {
    FOR_EACH (HotPath, path, paths) {
        if (!log->samples || path_index >= PATHS_WITH_GROWTH) return;
        path->same_result = path->same_result && is_done_again(log, owners, path);
        path->growth = growth_among(log, owners, path, false);
        if (path->loop) path->loop->growth = growth_among(log, owners, path, true);
    }
}
