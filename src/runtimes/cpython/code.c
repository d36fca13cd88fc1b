#include "runtimes/cpython/code.h"

#include "runtimes/cpython/line_table.h"
#include "runtimes/cpython/names.h"
#include "symbols/source_code.h"

enum {
    MOST_CODE_OBJECTS = 1 << 16,
    MOST_RANGES = 1 << 20,
    TEXT_CHECK_PERIOD = 32, /* uses */
    FIRST_WITH_SERIAL = 12, /* the version from which each code object's identity holds a number of its own */
};

typedef struct {
    uint8_t identity[CODE_IDENTITY_BYTES];
    char *file, *name;
    SourceFrame frame;
    GArray *lines;
    uint64_t bytecode, last_copy;
    uint64_t walk; /* the last in which it was met */
    unsigned uses;
    bool is_shim;      /* the interpreter's own, with no source */
    bool follows_twin; /* its address was another's before */
} Code;

struct CodeCache {
    const PythonProcess *python;
    PythonNames *names;
    GHashTable *by_address;
    GHashTable *credits; /* by source line: see code_cache_believes */
    size_t identity_bytes, ranges;
    uint64_t walk;
};

static void code_destroy(void *item) {
    Code *code = item;
    g_free(code->file);
    g_free(code->name);
    g_clear_pointer(&code->lines, g_array_unref);
    g_free(code);
}

CodeCache *code_cache_create(const PythonProcess *python) {
    const CodeCache cache = {python, python_names_create(python->process->pid),
                             g_hash_table_new_full(NULL, NULL, NULL, code_destroy), g_hash_table_new(NULL, NULL),
                             python->layout->code.lines + 8 - python->layout->code.first_line};
    return g_memdup2(&cache, sizeof cache);
}

void code_cache_destroy(CodeCache *cache) {
    python_names_destroy(cache->names);
    g_hash_table_unref(cache->by_address);
    g_hash_table_unref(cache->credits);
    g_free(cache);
}

static uint64_t member(const CodeCache *cache, const Code *code, uint32_t offset) {
    return word_in(code->identity, offset - cache->python->layout->code.first_line);
}

static char *read_name(const CodeCache *cache, const Code *code) {
    const PythonLayout *layout = cache->python->layout;
    return python_text(cache->python, member(cache, code, layout->code.qualified_name ?: layout->code.name));
}

static char *read_file_name(const CodeCache *cache, const Code *code) {
    return python_text(cache->python, member(cache, code, cache->python->layout->code.file));
}

static bool read_identity(const CodeCache *cache, uint64_t address, uint8_t *identity) {
    const PythonProcess *python = cache->python;
    return remote_read(&python->process->memory, address + python->layout->code.first_line, identity,
                       cache->identity_bytes);
}

/* The oldest tables, and emptied ones, leave it to the object that holds the bytecode to say where that ends. */
static void find_bytecode(const CodeCache *cache, uint64_t address, Code *code) {
    const PythonLayout *layout = cache->python->layout;
    const bool is_apart = layout->frame.index_bytes;
    const uint64_t holder = is_apart ? member(cache, code, layout->code.bytecode) : address;
    code->bytecode = holder + (is_apart ? layout->object.bytes : layout->code.bytecode);
    LineRange *last = &g_array_index(code->lines, LineRange, code->lines->len - 1);
    if (last->end == UINT32_MAX)
        last->end = python_word(cache->python, holder + layout->object.size) * (is_apart ? 1 : BYTECODE_UNIT_BYTES);
}

/* The object may be freed while it is read, so its identity is read before and after. */
static bool decode(CodeCache *cache, uint64_t address, bool is_outermost, Code *code) {
    const PythonLayout *layout = cache->python->layout;
    uint8_t again[CODE_IDENTITY_BYTES];
    if (!python_has_type(cache->python, address, "code") || !read_identity(cache, address, code->identity))
        return false;
    g_autoptr(GBytes) table = python_bytes(cache->python, member(cache, code, layout->code.lines));
    if (!table || !(code->name = read_name(cache, code)) || !(code->file = read_file_name(cache, code)) ||
        !read_identity(cache, address, again) || memcmp(again, code->identity, cache->identity_bytes) != 0)
        return false;
    const int first_line = int_in(code->identity, 0);
    code->lines =
        line_table_decode(layout->line_format, g_bytes_get_data(table, NULL), g_bytes_get_size(table), first_line);
    find_bytecode(cache, address, code);
    code->is_shim = !first_line && g_str_equal(code->file, code->name);
    code->frame = python_names_frame(
        cache->names, &(CodeNames){code->file, code->name, layout->code.qualified_name, first_line, is_outermost});
    return true;
}

static Code *load(CodeCache *cache, uint64_t address, bool is_outermost) {
    Code *code = g_new0(Code, 1);
    if (!decode(cache, address, is_outermost, code)) return code_destroy(code), NULL;
    code->walk = cache->walk;
    cache->ranges += code->lines->len;
    code->follows_twin = !g_hash_table_insert(cache->by_address, GSIZE_TO_POINTER(address), code);
    return code;
}

/* Code that is compiled and dropped in a loop can get even its strings at the addresses of its forerunner's. */
static bool has_same_text(const CodeCache *cache, Code *code) {
    code->uses++;
    const bool is_due = code->follows_twin || code->uses < 4 || code->uses % TEXT_CHECK_PERIOD == 0;
    if (!is_due || cache->python->layout->minor >= FIRST_WITH_SERIAL) return true;
    g_autofree char *name = read_name(cache, code), *file = read_file_name(cache, code);
    return g_strcmp0(name, code->name) == 0 && g_strcmp0(file, code->file) == 0;
}

/* Marks the outermost frame of each code object that is no longer the one that was decoded. One read serves all. */
static bool find_stale(CodeCache *cache, const PythonStack *stack, bool *stale) {
    uint64_t addresses[MOST_PYTHON_FRAMES];
    size_t count = 0, frames[MOST_PYTHON_FRAMES];
    Code *codes[MOST_PYTHON_FRAMES];
    for (size_t i = stack->count; i--;) {
        Code *code = g_hash_table_lookup(cache->by_address, GSIZE_TO_POINTER(stack->frames[i].code));
        if (!code || code->walk == cache->walk) continue;
        code->walk = cache->walk;
        codes[count] = code, frames[count] = i;
        addresses[count++] = stack->frames[i].code + cache->python->layout->code.first_line;
    }
    if (!count) return true;
    uint8_t identities[MOST_PYTHON_FRAMES * CODE_IDENTITY_BYTES];
    if (!remote_gather(&cache->python->process->memory, addresses, count, cache->identity_bytes, identities))
        return false;
    for (size_t i = 0; i < count; i++)
        stale[frames[i]] =
            memcmp(identities + i * cache->identity_bytes, codes[i]->identity, cache->identity_bytes) != 0 ||
            !has_same_text(cache, codes[i]);
    return true;
}

/* In a free-threaded build each thread specialises its own copy of the bytecode. They are listed after their count. */
static uint64_t bytecode_of(const CodeCache *cache, Code *code, const PythonFrame *frame) {
    if (!frame->bytecode_copy) return code->bytecode;
    if (code->last_copy && line_table_find(code->lines, frame->instruction - code->last_copy)) return code->last_copy;
    const uint64_t copies = python_word(cache->python, frame->code + cache->python->layout->code.bytecode_copies);
    return code->last_copy = python_word(cache->python, copies + 8 + 8 * (uint64_t)frame->bytecode_copy);
}

static bool resolve(const CodeCache *cache, Code *code, PythonFrame *frame) {
    const uint64_t bytecode = frame->bytecode = bytecode_of(cache, code, frame);
    frame->running = frame->instruction + (cache->python->layout->frame.index_bytes ? bytecode : 0);
    if (code->is_shim) return true;
    /* A frame that has not started points just before its bytecode. */
    const uint64_t offset = frame->running == bytecode - BYTECODE_UNIT_BYTES ? 0 : frame->running - bytecode;
    LineRange *range = line_table_find(code->lines, offset);
    if (!range) return false;
    code->frame.line = range->line > 0 ? range->line : int_in(code->identity, 0);
    if (!range->address) range->address = modules_add_source(cache->python->process->modules, "[python]", &code->frame);
    return (frame->source = range->address) != 0;
}

bool code_cache_resolve(CodeCache *cache, PythonStack *stack) {
    if (g_hash_table_size(cache->by_address) > MOST_CODE_OBJECTS || cache->ranges > MOST_RANGES) {
        g_hash_table_remove_all(cache->by_address);
        cache->ranges = 0;
    }
    cache->walk++;
    bool stale[MOST_PYTHON_FRAMES] = {0};
    if (!find_stale(cache, stack, stale)) return false;
    for (size_t i = stack->count; i--;) {
        PythonFrame *frame = &stack->frames[i];
        Code *code = stale[i] ? NULL : g_hash_table_lookup(cache->by_address, GSIZE_TO_POINTER(frame->code));
        if (!code) code = load(cache, frame->code, stack->whole && i + 1 == stack->count);
        if (!code || !resolve(cache, code, frame)) return false;
    }
    return true;
}

bool code_cache_locate(CodeCache *cache, const Registers *registers, PythonFrame *frame) {
    Code *code = g_hash_table_lookup(cache->by_address, GSIZE_TO_POINTER(frame->code));
    uint64_t running = 0, lowest = UINT64_MAX;
    for (int i = 0; i < register_roles.count; i++) {
        const uint64_t before = registers->general[i] - BYTECODE_UNIT_BYTES;
        if (!register_is_known(registers, i) || !line_table_find(code->lines, before - frame->bytecode)) continue;
        running = MAX(running, before);
        lowest = MIN(lowest, before);
    }
    /* The loop may point at both ends of an instruction. Any other pointer is left over, and could be either. */
    if (!running || running - lowest > MOST_INSTRUCTION_BYTES) return false;
    frame->instruction += running - frame->running;
    return resolve(cache, code, frame);
}

static int add_credit(CodeCache *cache, const PythonFrame *frame, int change) {
    void *line = GSIZE_TO_POINTER(frame->source);
    const int credit = GPOINTER_TO_INT(g_hash_table_lookup(cache->credits, line)) + change;
    g_hash_table_insert(cache->credits, line, GINT_TO_POINTER(credit));
    return credit;
}

bool code_cache_believes(CodeCache *cache, const PythonFrame *located, const PythonFrame *running) {
    if (running) add_credit(cache, running, 2);
    return add_credit(cache, located, running ? -1 : 0) >= -1;
}
