/* All of V8's code keeps frame pointers. Below each lies either a marker of the frame's type, or a context and then a
 * closure. But many builtins make no frame, and a function has none at its start and end. */
#include "runtimes/v8/v8.h"

#include "linux/clock.h"
#include "runtimes/v8/code.h"
#include "runtimes/v8/natives.h"

/* From the frame pointer. */
enum { FRAME_CONTEXT = -8, FRAME_CLOSURE = -16, FRAME_EXIT_SP = -16, FRAME_BYTECODE = -32, FRAME_OFFSET = -40 };
enum { MOST_PUSHED_WORDS = 64, STACK_BYTES = 60 * KIB };

typedef struct {
    V8Layout layout;
    V8Natives natives;
} Binary;

typedef struct {
    Binary *binary;
    pid_t pid;
    V8CodeCache cache;

    /* Of the walk in hand. */
    V8Signs signs;
    uint64_t last_name;
} Walker;

void *v8_binary_create(Module *module, const V8Layout *layout) {
    return g_memdup2(&(Binary){*layout, v8_natives_init(module)}, sizeof(Binary));
}

static void forget(void *learnt) {
    Binary *binary = learnt;
    v8_natives_deinit(&binary->natives);
    g_free(binary);
}

static void *recognise(Module *module, char **problem) {
    const ElfFile *file = module_file(module);
    g_autoptr(GHashTable) constants = file ? v8_constants_read(file) : NULL;
    V8Layout layout;
    if (!constants || !g_hash_table_size(constants) || !v8_layout_from(constants, &layout, problem)) return NULL;
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(elf_file_section(file, ".rodata", &header), NULL);
    if (data && data->d_buf) v8_layout_find_bytecode_sizes(&layout, data->d_buf, data->d_size);
    elf_file_release_pages(file);
    return v8_binary_create(module, &layout);
}

static void *attach(void *learnt, const RuntimeProcess *process) {
    Binary *binary = learnt;
    const Walker walker = {binary, process->pid, v8_code_cache_init(&binary->layout, process)};
    return g_memdup2(&walker, sizeof walker);
}

static void detach(void *state) {
    Walker *walker = state;

    v8_code_cache_deinit(&walker->cache);
    g_free(walker);
}

static uint64_t label(const Walker *walker, const char *name) {
    return v8_label(walker->cache.modules, name);
}

static V8Native *native_at(const Walker *walker, CodeAddress code) {
    return v8_native_at(&walker->binary->natives, walker->cache.modules, code);
}

static bool is_generated(CodeAddress code) {
    return !code.module || module_is_generated(code.module);
}

static bool is_innermost(const StackWalk *walk) {
    return walk->unwinder.address == walk->unwinder.frame.pc;
}

static uint64_t frame_pointer(const StackWalk *walk) {
    return walk->unwinder.frame.general[register_roles.frame_pointer];
}

/* 0 if it has not been pushed yet. */
static uint64_t frame_slot(const StackWalk *walk, int offset) {
    uint64_t word;
    return stack_word(&walk->unwinder.stack, frame_pointer(walk) + offset, &word) ? word : 0;
}

/* 0 unless it is the frame of a function: JavaScript's, or a builtin's that JavaScript can call. */
static uint64_t frame_closure(const StackWalk *walk) {
    const uint64_t closure = frame_slot(walk, FRAME_CLOSURE);
    return v8_is_object(frame_slot(walk, FRAME_CONTEXT)) && v8_is_object(closure) ? closure : 0;
}

static V8Owner frame_owner(const StackWalk *walk) {
    return (V8Owner){frame_closure(walk), {frame_slot(walk, FRAME_OFFSET), frame_slot(walk, FRAME_OFFSET - V8_WORD)}};
}

/* Generated code may be newer than the mappings that are known, or be writable for the moment. */
static FrameVerdict move_to(StackWalk *walk, uint64_t return_slot, uint64_t caller_frame) {
    Registers caller = {0};
    if (!stack_word(&walk->unwinder.stack, return_slot, &caller.pc)) return FRAME_LAST;
    caller.pc &= register_roles.code_address_mask;
    register_set(&caller, register_roles.stack_pointer, return_slot + V8_WORD);
    register_set(&caller, register_roles.frame_pointer, caller_frame);
    if (!unwinder_move(&walk->unwinder, &caller))
        walk->unwinder = (Unwinder){walk->unwinder.space, walk->unwinder.stack, caller, caller.pc - 1};
    return FRAME_PASSED;
}

static FrameVerdict leave_frame(StackWalk *walk) {
    return move_to(walk, frame_pointer(walk) + V8_WORD, frame_slot(walk, 0));
}

static FrameVerdict take_javascript(Walker *walker, StackWalk *walk, V8Code *code, uint64_t address) {
    v8_code_add_frames(&walker->cache, code, address, walk);
    walker->last_name = 0;
    return leave_frame(walk);
}

/* The offset is saved in the frame before each call. One less than the first stands for the function's entry. */
static V8Code *interpreted_code(Walker *walker, const StackWalk *walk, uint64_t *offset) {
    const uint64_t saved = frame_slot(walk, FRAME_OFFSET);
    const V8Owner owner = frame_owner(walk);
    V8Code *code = owner.closure && saved && v8_is_smi(saved)
                       ? v8_bytecode_at(&walker->cache, frame_slot(walk, FRAME_BYTECODE), &owner)
                       : NULL;
    *offset = (uint32_t)v8_smi(saved);
    return code && *offset + 1 >= code->range.start && *offset < code->range.end ? code : NULL;
}

static V8Code *generated_code(Walker *walker, const StackWalk *walk, uint64_t address) {
    const V8Owner owner = frame_owner(walk);
    return v8_generated_at(&walker->cache, address, &owner);
}

static bool is_javascript(const V8Code *code) {
    return code && code->positions;
}

static bool returns_into_frame(Walker *walker, const StackWalk *walk, uint64_t word) {
    const CodeAddress target = space_code(walk->unwinder.space, word - 1);
    if (!target.module) return false;
    if (!is_generated(target)) return native_at(walker, target)->kind == V8_INTERPRETER;
    V8Code *code = generated_code(walker, walk, word - 1);
    return is_javascript(code) && v8_code_runs(&walker->cache, code, frame_closure(walk));
}

/* Code with no frame of its own has its return address near the top of the stack, below any stale one. */
static uint64_t find_return_slot(Walker *walker, const StackWalk *walk) {
    const uint64_t top = registers_stack_pointer(&walk->unwinder.frame);
    const uint64_t end = MIN(top + MOST_PUSHED_WORDS * V8_WORD, frame_pointer(walk) + FRAME_CLOSURE);
    uint64_t word;
    for (uint64_t slot = top; slot < end && stack_word(&walk->unwinder.stack, slot, &word); slot += V8_WORD)
        if (returns_into_frame(walker, walk, word & register_roles.code_address_mask)) return slot;
    return 0;
}

/* For code that runs in a JavaScript function's frame without being that function. With no way back into it, the
 * function is being entered or left, and the time is its caller's. */
static FrameVerdict pass_frameless(Walker *walker, StackWalk *walk) {
    const uint64_t slot = find_return_slot(walker, walk);
    if (slot) return move_to(walk, slot, frame_pointer(walk));
    uint64_t offset;
    V8Code *code = interpreted_code(walker, walk, &offset);
    if (code) return take_javascript(walker, walk, code, offset);
    return is_innermost(walk) ? leave_frame(walk) : FRAME_LAST;
}

/* A builtin may hand over to another with the same name. */
static void add_javascript_name(Walker *walker, StackWalk *walk, uint64_t name) {
    if (name != walker->last_name) walk_add(walk, name);
    walker->last_name = name ?: walker->last_name;
}

/* For code that is not JavaScript, and may or may not have made the frame. `builtin` may be NULL. */
static FrameVerdict pass_helper(Walker *walker, StackWalk *walk, const V8Native *builtin) {
    V8Heap *heap = &walker->cache.heap;
    uint64_t name = 0;
    if (frame_closure(walk)) {
        const V8Object shared = v8_object(heap, v8_shared_of(&walker->cache, frame_closure(walk)));
        if (shared.type != heap->layout->types.shared) return FRAME_LAST;
        if (v8_bytecode_of(heap, &shared).tagged) return pass_frameless(walker, walk);
        if (builtin && !builtin->is_named)
            name = label(walker, v8_name(heap, v8_field(&shared, heap->layout->shared_name)));
    }
    add_javascript_name(walker, walk, name);

    return leave_frame(walk);
}

/* The interpreter's time is that of the function that it interprets, and a trampoline's is its caller's. */
static FrameVerdict take_builtin(Walker *walker, StackWalk *walk, V8Native *builtin) {
    const bool is_caller = !is_innermost(walk), has_frame = is_caller && builtin->javascript_name;
    const bool may_interpret = builtin->kind >= V8_INTERPRETER || (!builtin->is_named && is_caller);
    uint64_t offset;
    V8Code *code = may_interpret ? interpreted_code(walker, walk, &offset) : NULL;
    if (code && !builtin->is_named) builtin->kind = V8_INTERPRETER;
    if (code) return take_javascript(walker, walk, code, offset);
    if (builtin->kind == V8_BUILTIN && (builtin->is_named || !is_caller))
        walk_add(walk, builtin->own_name ?: walk->unwinder.address);
    add_javascript_name(walker, walk, builtin->javascript_name);
    return has_frame ? leave_frame(walk) : pass_helper(walker, walk, builtin);
}

static bool is_code(const StackWalk *walk, uint64_t slot) {
    uint64_t word;
    return stack_word(&walk->unwinder.stack, slot, &word) &&
           space_code(walk->unwinder.space, word & register_roles.code_address_mask).module;
}

/* Without a frame, its return address is on top of the stack, or under the frame pointer that it has just pushed. But
 * so may a stale one be, and the closure may have been overwritten since the sample: either sign is enough. */
static bool has_made_frame(Walker *walker, const StackWalk *walk, V8Code *code) {
    const uint64_t top = registers_stack_pointer(&walk->unwinder.frame), closure = frame_closure(walk);
    return closure &&
           (!(is_code(walk, top) || is_code(walk, top + V8_WORD)) || v8_code_runs(&walker->cache, code, closure));
}

static FrameVerdict take_compiled(Walker *walker, StackWalk *walk, V8Code *code) {
    if (!is_innermost(walk) && !frame_closure(walk)) return FRAME_LAST;
    if (!is_innermost(walk) || has_made_frame(walker, walk, code))
        return take_javascript(walker, walk, code, walk->unwinder.address);
    v8_code_add_frames(&walker->cache, code, walk->unwinder.address, walk);
    return pass_helper(walker, walk, NULL);
}

static FrameVerdict take_generated(Walker *walker, StackWalk *walk) {
    if (frame_slot(walk, FRAME_CONTEXT) == (uint64_t)walker->binary->layout.wasm_frame << 1) {
        add_javascript_name(walker, walk, label(walker, "WebAssembly code"));
        return leave_frame(walk);
    }
    V8Code *code = generated_code(walker, walk, walk->unwinder.address);
    if (is_javascript(code)) return take_compiled(walker, walk, code);
    if (code && code->kind == V8_STUB) return pass_helper(walker, walk, NULL);
    walk_add(walk, code ? label(walker, "RegExp code") : walk->unwinder.address);
    return code || !frame_closure(walk) ? leave_frame(walk) : FRAME_LAST;
}

/* A blocked thread shows no frame pointer unless C++ has saved it. V8 calls C++ from an exit frame, which holds the
 * stack pointer of that call. */
static bool find_exit_frame(Unwinder *unwinder) {
    const uint64_t top = registers_stack_pointer(&unwinder->frame);
    uint64_t word;
    for (uint64_t slot = top; slot < top + MOST_PUSHED_WORDS * V8_WORD; slot += V8_WORD)
        if (stack_word(&unwinder->stack, slot, &word) && word == top)
            return register_set(&unwinder->frame, register_roles.frame_pointer, slot - FRAME_EXIT_SP), true;
    return false;
}

static bool has_frame_pointer(StackWalk *walk) {
    const Registers *frame = &walk->unwinder.frame;
    if (!register_is_known(frame, register_roles.frame_pointer)) return find_exit_frame(&walk->unwinder);
    return frame_pointer(walk) >= registers_stack_pointer(frame) && frame_pointer(walk) % V8_WORD == 0;
}

static FrameVerdict take_frame(void *state, StackWalk *walk) {
    Walker *walker = state;
    V8Native *native = is_generated(walk->unwinder.code) ? NULL : native_at(walker, walk->unwinder.code);
    if (native && native->kind == V8_COMPILED) {
        walker->signs |= native->signs;
        walk_add(walk, walk->unwinder.address);
        add_javascript_name(walker, walk, native->javascript_name);
        return FRAME_HIDDEN;
    }
    walker->signs |= V8_RUNS_JAVASCRIPT;
    if (!has_frame_pointer(walk)) return FRAME_LAST;
    return native ? take_builtin(walker, walk, native) : take_generated(walker, walk);
}

static void begin(void *state, StackWalk *walk G_GNUC_UNUSED) {
    Walker *walker = state;
    walker->signs = walker->last_name = 0;
    v8_code_cache_begin(&walker->cache, now_s());
    v8_natives_trim(&walker->binary->natives);
}

static void end(void *state, StackWalk *walk) {
    const Walker *walker = state;
    const bool is_helper = walk->tid != walker->pid && !(walker->signs & V8_RUNS_JAVASCRIPT);
    if (walker->signs & V8_COLLECTS)
        walk->role = THREAD_COLLECTING;
    else if (walker->signs & V8_COMPILES)
        walk->role = THREAD_COMPILING;
    else if (is_helper && walk->blocked && walker->signs & V8_WAITS_FOR_WORK)
        walk->role = THREAD_IDLE;
    else if (is_helper && walker->signs & (V8_SERVES_PLATFORM | V8_WAITS_FOR_WORK))
        walk->role = THREAD_OF_RUNTIME;
}

const Runtime v8_runtime = {recognise, forget, attach, detach, begin, take_frame, end, STACK_BYTES};
