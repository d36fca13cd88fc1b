/* Chooses the frame that a user would want to be shown. */
#include "symbols/module.h"
#include "symbols/ownership.h"

Place *place_of_frame(CodeAddress code, const SourceFrame *frame) {
    Place *place = schema_create(&place_schema);
    place->module = code.module ? g_strdup(module_path(code.module)) : NULL;
    place->offset = code.module && code.module->source_of ? 0 : code.offset;
    place->function = g_strdup(frame->function);
    if (code.module && frame->file) {
        place->file = g_strdup(frame->file);
        place->line = frame->line;
        place->foreign = !frame->users_own;
        place->text = source_line_text(code.module, frame);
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
