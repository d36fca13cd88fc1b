/* The text of a module's source, where that is at hand and unchanged. */
#include "symbols/module.h"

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

/* A script has no build to go by, so it must be this machine's, and older than the recording. */
static bool may_have_changed(const Module *module, const char *file) {
    const RecordedOrigin *origin = module->source_of ? module->source_of->origin : NULL;
    struct stat status;
    return origin && (origin->other_host || stat(file, &status) != 0 ||
                      status.st_mtim.tv_sec + status.st_mtim.tv_nsec * 1e-9 > origin->latest_s(origin->context));
}

/* A source that has been edited since the build may have other text on that line. */
static GMappedFile *map_source(const char *path, const Module *module) {
    const int file = may_have_changed(module, path) ? -1 : source_file_open(root_of(module), path);
    if (file < 0) return NULL;
    struct stat status;
    const bool fits = fstat(file, &status) == 0 && status.st_size <= MAX_SOURCE_BYTES &&
                      !(module->file && is_later(status.st_mtim, module->file->status.st_mtim));
    GMappedFile *source = fits ? g_mapped_file_new_from_fd(file, false, NULL) : NULL;
    close(file);
    return source;
}

char *source_line_text(const Module *module, const SourceFrame *frame) {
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

char **source_lines(const Module *module, const char *path) {
    g_autoptr(GMappedFile) source = map_source(path, module);
    const char *bytes = source ? g_mapped_file_get_contents(source) : NULL;
    g_autofree char *text = bytes ? g_strndup(bytes, MIN(g_mapped_file_get_length(source), MAX_PARSED_BYTES)) : NULL;
    return text ? g_strsplit(text, "\n", -1) : NULL;
}
