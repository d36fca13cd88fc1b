#include "runtimes/cpython/weave.h"

#include "symbols/ownership.h"

/* The native frame, from `first` on, of the loop that runs an entry frame; `native->count` if it is beyond them. */
static size_t loop_of(const NativeStack *native, size_t first, const PythonFrame *entry) {
    for (size_t i = first; i < native->count; i++) {
        const bool is_last = i + 1 == native->count;
        if (entry->anchor && !is_last ? entry->anchor < native->frames[i + 1].stack_pointer
                                      : native->frames[i].kind == NATIVE_LOOP)
            return i;
    }
    return native->count;
}

static const PythonFrame *next_entry(const PythonStack *python, const PythonFrame *frame) {
    while (!frame->is_entry && frame + 1 < python->frames + python->count) frame++;
    return frame;
}

/* How many more calls of the loop the native stack has than the Python frames from `first` on account for. */
static ptrdiff_t surplus_loops(const NativeStack *native, const PythonStack *python, size_t first) {
    ptrdiff_t surplus = 0;
    for (size_t i = 0; i < native->count; i++) surplus += native->frames[i].kind == NATIVE_LOOP;
    for (size_t i = first; i < python->count; i++) surplus -= python->frames[i].is_entry;
    return surplus;
}

/* A loop that is starting or returning has no Python frame. Without anchors only their numbers show that. */
static size_t first_with_frames(const NativeStack *native, const PythonStack *python, bool native_is_whole) {
    if (next_entry(python, python->frames)->anchor || !native_is_whole || !python->whole) return 0;
    return surplus_loops(native, python, 0) == 1 ? loop_of(native, 0, python->frames) + 1 : 0;
}

/* The frame by which a line's call is best known: the outermost that Python has a name for, or else the outermost with
 * any name. Those outside it only lead there. `end` if there is none. */
static size_t called_frame(const NativeStack *native, size_t end) {
    size_t named = end;
    for (size_t i = end; i--;) {
        const NativeFrame *frame = &native->frames[i];
        if (frame->builtin) return i;
        if (frame->kind == NATIVE_FOREIGN) return named < end ? named : i;
        if (frame->kind == NATIVE_BUILTIN && named == end) named = i;
    }
    return named;
}

static void add_leaves(const NativeStack *native, size_t end, StackWalk *walk) {
    const size_t called = called_frame(native, end);
    for (size_t i = 0; i < end && i <= called; i++) {
        const NativeFrame *frame = &native->frames[i];
        if (frame->kind != NATIVE_LOOP && frame->kind != NATIVE_GLUE) walk_add(walk, frame->address);
        if (i == called) walk_add(walk, frame->builtin);
    }
}

static void add_foreign(const NativeStack *native, size_t first, size_t end, StackWalk *walk) {
    for (size_t i = first; i < end; i++)
        if (native->frames[i].kind == NATIVE_FOREIGN) walk_add(walk, native->frames[i].address);
}

/* What starts the interpreter is left out, so that stacks have one root however much of the native stack was copied.
 * A program that embeds Python keeps its frames. */
static void add_embedder(const NativeStack *native, size_t first, StackWalk *walk) {
    for (const NativeFrame *frame = native->frames + first; frame < native->frames + native->count; frame++) {
        const char *path = frame->code.module ? module_path(frame->code.module) : NULL;
        if (frame->kind == NATIVE_FOREIGN && !(path && (library_is_c_runtime(path) || program_is_python(path))))
            walk_add(walk, frame->address);
    }
}

void weave(const NativeStack *native, const PythonStack *python, StackWalk *walk) {
    size_t next = first_with_frames(native, python, walk->whole);
    for (const PythonFrame *frame = python->frames; frame < python->frames + python->count;) {
        const PythonFrame *entry = next_entry(python, frame);
        const size_t loop = loop_of(native, next, entry);
        if (frame == python->frames)
            add_leaves(native, loop, walk);
        else
            add_foreign(native, next, loop, walk);
        while (frame <= entry) walk_add(walk, frame++->source);
        next = MIN(loop + 1, native->count);
    }
    walk->whole = python->whole && walk->depth < walk->capacity;
    if (python->whole) add_embedder(native, next, walk);
}

bool has_unexplained_loop(const NativeStack *native, const PythonStack *python) {
    const PythonFrame *entry = next_entry(python, python->frames);
    const size_t first = loop_of(native, 0, &(PythonFrame){0});
    return entry->anchor && first < loop_of(native, 0, entry);
}

bool innermost_loop_runs(const NativeStack *native, const PythonStack *python, size_t frame, const StackWalk *walk) {
    const size_t loop = loop_of(native, 0, &(PythonFrame){0});
    const PythonFrame *entry = next_entry(python, python->frames + frame);
    if (loop == native->count) return false;
    if (entry->anchor) return entry->anchor >= native->frames[loop].stack_pointer && loop_of(native, 0, entry) == loop;
    const ptrdiff_t surplus = surplus_loops(native, python, frame);
    return (surplus <= 0 || !python->whole) && (surplus >= 0 || !walk->whole);
}

/* The loop keeps its place in the bytecode in a register, or in its native frame. */
bool stacks_agree(const NativeStack *native, const PythonStack *python, const StackWalk *walk, bool interrupted) {
    const size_t loop = loop_of(native, 0, &(PythonFrame){0});
    if (loop == native->count) return !walk->whole; /* deep in native code, which takes long to leave */
    if (!innermost_loop_runs(native, python, 0, walk)) return false;
    const uint64_t lowest = interrupted ? python->frames->bytecode : python->frames->running;
    const uint64_t span = python->frames->running - lowest + MOST_INSTRUCTION_BYTES;
    const Registers *registers = &native->loop_registers;
    for (int i = 0; i < register_roles.count; i++)
        if (register_is_known(registers, i) && registers->general[i] - lowest <= span) return true;
    const uint64_t end = loop + 1 < native->count ? native->frames[loop + 1].stack_pointer : UINT64_MAX;
    uint64_t word;
    for (uint64_t slot = native->frames[loop].stack_pointer;
         slot < end && stack_word(&walk->unwinder.stack, slot, &word); slot += sizeof word)
        if (word - lowest <= span) return true;
    return false;
}
