#include "symbols/module.h"

static guint source_hash(const void *item) {
    const SourceFrame *frame = &((const SourceCode *)item)->frame;
    return (g_direct_hash(frame->function) * 31 + g_direct_hash(frame->file)) * 31 + frame->line;
}

static gboolean source_equal(const void *a, const void *b) {
    const SourceCode *one = a, *other = b;
    return one->language == other->language && one->frame.function == other->frame.function &&
           one->frame.file == other->frame.file && one->frame.line == other->frame.line &&
           one->frame.users_own == other->frame.users_own;
}

static Module *module_for(Modules *modules, const char *language) {
    Module *module = g_hash_table_lookup(modules->by_identity, language);
    if (module) return module;
    g_hash_table_insert(modules->by_identity, g_strdup(language), module = modules_add(modules, language));
    module->source_of = modules;
    return module;
}

static SourceCode *intern(Modules *modules, SourceCode wanted) {
    if (!modules->source_set) modules->source_set = g_hash_table_new(source_hash, source_equal);
    SourceCode *code = g_hash_table_lookup(modules->source_set, &wanted);
    if (code || modules->source_frames->len == MOST_SOURCE_FRAMES) return code;
    wanted.module = module_for(modules, wanted.language);
    wanted.number = modules->source_frames->len;
    if (!wanted.frame.line) wanted.function = wanted.number;
    g_ptr_array_add(modules->source_frames, code = g_memdup2(&wanted, sizeof wanted));
    g_hash_table_add(modules->source_set, code);
    return code;
}

uint64_t modules_add_source(Modules *modules, const char *language, const SourceFrame *frame) {
    SourceCode wanted = {g_intern_string(language),
                         {g_intern_string(frame->function), g_intern_string(frame->file), 0, frame->users_own}};
    const SourceCode *function = intern(modules, wanted);
    if (!function) return 0;
    wanted.function = function->number;
    wanted.frame.line = MAX(frame->line, 0);
    const SourceCode *code = intern(modules, wanted);
    return code ? SOURCE_CODE_BASE + code->number : 0;
}

const SourceCode *source_code_at(const Module *module, uint64_t offset) {
    return module->source_of->source_frames->pdata[offset];
}

CodeAddress source_code_address(const Modules *modules, uint64_t address) {
    const uint64_t number = address - SOURCE_CODE_BASE;
    if (number >= modules->source_frames->len) return (CodeAddress){NULL, address};
    return (CodeAddress){((const SourceCode *)modules->source_frames->pdata[number])->module, number};
}
