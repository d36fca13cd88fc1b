/* A module's answers from its debug information, kept for each address asked about. */
#include "base/patterns.h"
#include "symbols/debug_file.h"
#include "symbols/module.h"
#include "symbols/ownership.h"

static DebugInfo *debug_info_of(Module *module) {
    if (module->sought_debug_info) return module->debug_info;
    module->sought_debug_info = true;
    const ElfFile *file = module_debug_file(module);
    if (file && !module->debug_file && !debug_file_has_lines(file)) {
        file = module->debug_file = debug_file_fetch(file->build_id);
        if (file) g_clear_pointer(&module->functions, g_array_unref);
        if (file) g_clear_pointer(&module->variables, g_array_unref);
    }
    return module->debug_info = file ? debug_info_open(file) : NULL;
}

/* A line like `return cells[row * width + column];` serves all the loops of a program. Its caller chose the order. */
static bool is_accessor(const Module *module, const SourceFrame *frame) {
    g_autofree char *text = frame->opening ? source_line_text(module, frame) : NULL;
    return text_matches(text, "^([^;]*\\{)? *(return +)?[&*]?[\\w.>-]+(\\[[^][;%/]*\\])+;? *\\}? *(/[/*].*)?$");
}

static GArray *read_frames(Module *module, uint64_t offset) {
    GArray *frames = g_array_new(false, false, sizeof(SourceFrame));
    if (module->source_of) return g_array_append_vals(frames, &source_code_at(module, offset)->frame, 1);
    if (module_go_table(module) && module_file(module)) go_table_frames(module->go_table, offset, frames);
    if (frames->len) return frames;
    DebugInfo *info = debug_info_of(module);
    Symbol function;
    module_function(module, offset, &function);
    if (info) debug_info_frames(info, offset, function.name, frames);
    if (!frames->len) g_array_append_vals(frames, &(SourceFrame){.function = function.name}, 1);
    bool called_by_user = false;
    for (guint i = frames->len; i--;) {
        SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        frame->users_own = frame->file && !frame->implicit && !module->is_runtime && source_is_users_own(frame->file) &&
                           !(called_by_user && is_accessor(module, frame));
        called_by_user |= frame->users_own;
    }
    return frames;
}

const GArray *module_frames(Module *module, uint64_t offset) {
    if (!module->source_frames)
        module->source_frames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GArray *frames = g_hash_table_lookup(module->source_frames, GSIZE_TO_POINTER(offset));
    if (!frames) {
        frames = read_frames(module, offset);
        g_hash_table_insert(module->source_frames, GSIZE_TO_POINTER(offset), frames);
    } else if (module->perf_map) { /* its map may have grown */
        Symbol function;
        module_function(module, offset, &function);
        g_array_index(frames, SourceFrame, 0).function = function.name;
    }
    return frames;
}

bool module_is_unoptimised_at(Module *module, uint64_t offset) {
    const bool is_go = module_go_table(module) && module_file(module) && go_table_function(module->go_table, offset);
    DebugInfo *info = module->is_runtime || is_go ? NULL : debug_info_of(module);
    return info && debug_info_is_unoptimised(info, offset);
}
