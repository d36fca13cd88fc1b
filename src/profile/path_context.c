#include "profile/path_context.h"

#include <string.h>

#include "profile/growth.h"
#include "symbols/source_loops.h"

enum { MOST_CALLERS = 24, MOST_OUTER_LOOPS = 4, PATHS_WITH_GROWTH = 6 };

static void add_outer_loops(SourceLoop *loop, char *const *lines, int header) {
    for (; header && loop->outer->len < MOST_OUTER_LOOPS; header = outer_loop(lines, header))
        g_ptr_array_add(loop->outer, code_on_line(lines, header));
}

static const char *unqualified(const char *function) {
    const char *at = function + strlen(function);
    while (at > function && (g_ascii_isalnum(at[-1]) || at[-1] == '_')) at--;
    return at;
}

/* `inner` is the user's frame that this one calls, or NULL. */
static void read_line(HotPath *path, CodeAddress code, const SourceFrame *frame, const SourceFrame *inner) {
    g_auto(GStrv) lines = source_lines(code.module, frame->file);
    const int header = lines ? enclosing_loop(lines, frame->line) : 0;
    g_autofree char *text = lines ? code_on_line(lines, frame->line) : NULL;
    if (text && !inner) add_definitions(lines, text, path->definitions);
    const char *callee = inner ? inner->function : path->under;
    if (header && callee && *unqualified(callee) && !path->same_call && !(path->loop && path->loop->outer_where) &&
        (path->same_call = invariant_call(lines, header, frame->line, unqualified(callee))))
        path->same_call_at = place_of_frame(code, frame);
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

void describe_loops(HotPath *path, const Stack *stack) {
    int seen = 0;
    const SourceFrame *inner = NULL;
    for (size_t i = 0; i < stack->depth; i++) {
        const CodeAddress code = stack->frames[i];
        const GArray *frames =
            code.module && !module_is_runtime(code.module) ? module_frames(code.module, code.offset) : NULL;
        for (guint f = 0; frames && f < frames->len && seen < MOST_CALLERS; f++) {
            const SourceFrame *frame = &g_array_index(frames, SourceFrame, f);
            if (!frame->users_own || !frame->file) continue;
            read_line(path, code, frame, inner);
            inner = frame, seen++;
            schema_destroy(&place_schema, path->root);
            path->root = place_of_frame(code, frame);
        }
    }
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

void describe_growth(const GPtrArray *paths, const SampleLog *log, GHashTable *owners) {
    FOR_EACH (HotPath, path, paths) {
        if (!log->samples || path_index >= PATHS_WITH_GROWTH) return;
        path->growth = growth_among(log, owners, path, false);
        if (path->loop) path->loop->growth = growth_among(log, owners, path, true);
    }
}
