/* A function that ends by jumping to another leaves no frame. It shows as a call whose target is not the function
 * below. */
#include "symbols/tail_calls.h"

#include "arch/instruction.h"
#include "symbols/module.h"

enum { LONGEST_FUNCTION = 4096, SHORTEST_CALL = 4, LONGEST_CALL = 5 };

/* A caller's frame is the last byte of its call. */
static bool called_function(CodeAddress frame, Symbol *function) {
    for (size_t length = LONGEST_CALL; length >= SHORTEST_CALL; length--) {
        uint8_t code[LONGEST_CALL];
        Instruction call;
        const uint64_t start = frame.offset + 1 - length;
        if (module_read(frame.module, start, code, length) == length && instruction_decode(code, length, &call) &&
            call.length == length && call.operation == OP_CALL && !call.indirect)
            return module_function(frame.module, start + call.target, function) &&
                   function->start == start + call.target;
    }
    return false;
}

static bool leads_to(Module *module, uint64_t target, const char *callee) {
    Symbol function = {0};
    module_function(module, target, &function);
    g_autofree char *stub = g_strconcat(callee ?: "", "@plt", NULL);
    return function.name && callee && (g_str_equal(function.name, callee) || g_str_equal(function.name, stub));
}

/* The function's jump to the callee, or its only jump elsewhere, since the callee may have jumped on in turn; or 0. */
static uint64_t find_tail_jump(Module *module, const Symbol *function, const char *callee) {
    uint8_t code[LONGEST_FUNCTION];
    const size_t length = module_read(module, function->start, code, MIN(function->size, sizeof code));
    uint64_t last = 0;
    int count = 0;
    Instruction jump;
    for (size_t at = 0; at < length && instruction_decode(code + at, length - at, &jump); at += jump.length) {
        if (jump.operation != OP_JUMP || jump.indirect || at + jump.target < function->size) continue;
        last = function->start + at;
        count++;
        if (leads_to(module, last + jump.target, callee)) return last;
    }
    return count == 1 ? last : 0;
}

static uint64_t missing_frame(CodeAddress below, CodeAddress caller) {
    Symbol called, callee = {0};
    if (!called_function(caller, &called)) return 0;
    if (called.name && g_str_has_suffix(called.name, "@plt")) return 0; /* a stub is nobody's function */
    module_function(below.module, below.offset, &callee);
    if ((below.module == caller.module && callee.start == called.start) || g_strcmp0(callee.name, called.name) == 0)
        return 0;
    return find_tail_jump(caller.module, &called, callee.name);
}

typedef struct {
    CodeAddress below;
    uint64_t caller, missing;
} Call;

static guint call_hash(const void *call) {
    return (guint)(((const Call *)call)->below.offset * 31 + ((const Call *)call)->caller);
}

static gboolean call_equal(const void *a, const void *b) {
    const Call *one = a, *other = b;
    return one->caller == other->caller && one->below.offset == other->below.offset &&
           one->below.module == other->below.module;
}

/* A compiler's thousands of deep stacks are made of far fewer calls. */
static uint64_t known_missing_frame(CodeAddress below, CodeAddress caller) {
    Module *module = caller.module;
    if (!below.module || !module || module_is_runtime(module)) return 0;
    if (!module->tail_calls) module->tail_calls = g_hash_table_new_full(call_hash, call_equal, g_free, NULL);
    Call call = {below, caller.offset};
    const Call *known = g_hash_table_lookup(module->tail_calls, &call);
    if (known) return known->missing;
    call.missing = missing_frame(below, caller);
    g_hash_table_add(module->tail_calls, g_memdup2(&call, sizeof call));
    return call.missing;
}

GArray *frames_with_tail_calls(const CodeAddress *frames, size_t depth) {
    GArray *whole = g_array_new(false, false, sizeof(CodeAddress));
    for (size_t i = 0; i < depth; i++) {
        const CodeAddress jump = {frames[i].module, i ? known_missing_frame(frames[i - 1], frames[i]) : 0};
        if (jump.offset) g_array_append_val(whole, jump);
        g_array_append_val(whole, frames[i]);
    }
    return whole;
}

Place *place_of_calls(const CodeAddress *frames, size_t depth) {
    g_autoptr(GArray) whole = frames_with_tail_calls(frames, depth);
    return place_of_stack((const CodeAddress *)whole->data, whole->len);
}
