/* Chooses the frame that a user would want to be shown. */
#include "symbols/module.h"
#include "symbols/ownership.h"

#include <string.h>
#include <unistd.h>

enum { MAX_TEXT_CHARACTERS = 100, MAX_SOURCE_BYTES = 32 * MIB, MAX_PARSED_BYTES = 2 * MIB };

static char *tidied(const char *line, size_t length) {
    g_autofree char *text = g_strstrip(g_strdelimit(g_utf8_make_valid(line, length), "\t", ' '));
    if (g_utf8_strlen(text, -1) <= MAX_TEXT_CHARACTERS) return *text ? g_steal_pointer(&text) : NULL;
    *g_utf8_offset_to_pointer(text, MAX_TEXT_CHARACTERS - 3) = '\0';
    return g_strconcat(text, "...", NULL);
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* A runtime's frames are not told apart by process, so they are sought in the first container that was seen. */
static const SourceRoot *root_of(const Module *module) {
    const GPtrArray *roots = module->source_of ? module->source_of->roots : NULL;
    return roots && roots->len ? roots->pdata[0] : module->root;
}

/* A source that has been edited since the build may have other text on that line. */
static GMappedFile *map_source(const char *path, const Module *module) {
    const int file = source_file_open(root_of(module), path);
    if (file < 0) return NULL;
    struct stat status;
    const bool fits = fstat(file, &status) == 0 && status.st_size <= MAX_SOURCE_BYTES &&
                      !(module->file && is_later(status.st_mtim, module->file->status.st_mtim));
    GMappedFile *source = fits ? g_mapped_file_new_from_fd(file, false, NULL) : NULL;
    close(file);
    return source;
}

static char *line_text(const SourceFrame *frame, const Module *module) {
    g_autoptr(GMappedFile) source = map_source(frame->file, module);
    const char *at = source ? g_mapped_file_get_contents(source) : NULL;
    if (!at) return NULL;
    const char *end = at + g_mapped_file_get_length(source);
    for (int line = 1; at < end; line++) {
        const char *line_end = memchr(at, '\n', end - at) ?: end;
        if (line == frame->line) return tidied(at, MIN(line_end - at, 4 * KIB));
        at = line_end + 1;
    }
    return NULL;
}

/* A script has no build to go by, so it must be this machine's, and older than the recording. */
static bool may_have_changed(const Module *module, const char *file) {
    const RecordedOrigin *origin = module->source_of ? module->source_of->origin : NULL;
    struct stat status;
    return origin && (origin->other_host || stat(file, &status) != 0 ||
                      status.st_mtim.tv_sec + status.st_mtim.tv_nsec * 1e-9 > origin->latest_s(origin->context));
}

char **source_lines(const Module *module, const char *path) {
    g_autoptr(GMappedFile) source = may_have_changed(module, path) ? NULL : map_source(path, module);
    const char *bytes = source ? g_mapped_file_get_contents(source) : NULL;
    g_autofree char *text = bytes ? g_strndup(bytes, MIN(g_mapped_file_get_length(source), MAX_PARSED_BYTES)) : NULL;
    return text ? g_strsplit(text, "\n", -1) : NULL;
}

Place *place_of_frame(CodeAddress code, const SourceFrame *frame) {
    Place *place = schema_create(&place_schema);
    place->module = code.module ? g_strdup(module_path(code.module)) : NULL;
    place->offset = code.module && code.module->source_of ? 0 : code.offset;
    place->function = g_strdup(frame->function);
    if (code.module && frame->file) {
        place->file = g_strdup(frame->file);
        place->line = frame->line;
        place->foreign = !frame->users_own;
        place->text = may_have_changed(code.module, frame->file) ? NULL : line_text(frame, code.module);
    }
    return place;
}

static const SourceFrame *users_frame(CodeAddress code) {
    if (!code.module || module_is_runtime(code.module)) return NULL;
    const GArray *frames = module_frames(code.module, code.offset);
    for (guint i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        if (frame->users_own || (module_is_generated(code.module) && frame->function)) return frame;
    }
    return NULL;
}

static const SourceFrame *real_frame(CodeAddress code) {
    const GArray *frames = module_frames(code.module, code.offset);
    return &g_array_index(frames, SourceFrame, frames->len - 1);
}

const SourceFrame *module_line(Module *module, uint64_t offset) {
    return users_frame((CodeAddress){module, offset}) ?: &g_array_index(module_frames(module, offset), SourceFrame, 0);
}

Place *place_of_line(CodeAddress code) {
    return place_of_frame(code, code.module ? module_line(code.module, code.offset) : &(SourceFrame){0});
}

/* A line of the C library tells no more than its function does, and inflating its DWARF outlasts a short run. */
Place *place_of_code(CodeAddress code) {
    if (code.module && !(module_is_runtime(code.module) && library_is_c_runtime(module_path(code.module))))
        return place_of_frame(code, users_frame(code) ?: real_frame(code));
    Symbol function = {0};
    if (code.module) module_function(code.module, code.offset, &function);
    return place_of_frame(code, &(SourceFrame){.function = function.name});
}

static bool is_outside_runtime(CodeAddress code) {
    if (!code.module || module_is_runtime(code.module) || module_is_source(code.module)) return false;
    const SourceFrame *frame = real_frame(code);
    return !frame->file && !(frame->function && function_is_library(frame->function));
}

static bool is_interpreted_line(CodeAddress code) {
    return code.module && module_is_source(code.module) && real_frame(code)->file;
}

static bool has_name_beyond_c_runtime(CodeAddress code) {
    Symbol function = {0};
    return code.module && !module_is_source(code.module) && !library_is_c_runtime(module_path(code.module)) &&
           module_function(code.module, code.offset, &function) && function.name && !function_is_library(function.name);
}

static bool is_users(CodeAddress code) {
    return users_frame(code);
}

static size_t innermost(const CodeAddress *frames, size_t depth, bool (*fits)(CodeAddress)) {
    size_t i = 0;
    while (i < depth && !fits(frames[i])) i++;
    return i;
}

size_t stack_owner(const CodeAddress *frames, size_t depth) {
    size_t found = innermost(frames, depth, is_users);
    if (found == depth) found = innermost(frames, depth, is_interpreted_line);
    if (found < depth) return found;
    const size_t own = innermost(frames, depth, is_outside_runtime);
    if (own < depth && real_frame(frames[own])->function && !g_str_equal(real_frame(frames[own])->function, "main"))
        return own;
    found = innermost(frames, own, has_name_beyond_c_runtime);
    return found < depth ? found : 0;
}

Place *place_of_stack(const CodeAddress *frames, size_t depth) {
    return depth ? place_of_code(frames[stack_owner(frames, depth)]) : NULL;
}
