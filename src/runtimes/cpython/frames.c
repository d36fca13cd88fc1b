#include "runtimes/cpython/frames.h"

enum { FIRST_ENTRY_OWNER = 3 }; /* a frame's owner from which it is the evaluation loop's own, and has no code */

/* Since 3.11 a caller's frame lies just below its callee's, so one read brings many. Those of generators and of the
 * evaluation loop lie elsewhere, and leave the window as it is for the frames beyond them. */
typedef struct {
    const PythonProcess *python;
    size_t frame_bytes;
    StackCopy native; /* empty unless it is up to date */
    struct Window {
        uint64_t start;
        size_t size;
        uint8_t bytes[SMALL_PAGE_BYTES + MOST_FRAME_BYTES];
    } windows[2], *last;
} FrameReader;

static bool holds(uint64_t start, size_t size, uint64_t address, size_t count) {
    return size >= count && address - start <= size - count;
}

static const uint8_t *frame_at(FrameReader *reader, uint64_t address) {
    if (holds(reader->native.start, reader->native.size, address, reader->frame_bytes))
        return reader->native.bytes + (address - reader->native.start);
    if (!holds(reader->last->start, reader->last->size, address, reader->frame_bytes))
        reader->last = &reader->windows[reader->last == reader->windows];
    struct Window *window = reader->last;
    if (!holds(window->start, window->size, address, reader->frame_bytes)) {
        const bool adjacent = reader->python->layout->frame_style != FRAMES_OBJECTS;
        window->start = adjacent ? address - address % SMALL_PAGE_BYTES : address;
        window->size = address - window->start + reader->frame_bytes;
        if (!remote_read(&reader->python->process->memory, window->start, window->bytes, window->size)) return NULL;
    }
    return window->bytes + (address - window->start);
}

static size_t frame_bytes(const PythonLayout *layout) {
    const uint32_t last = MAX(MAX(layout->frame.previous, layout->frame.code),
                              MAX(layout->frame.instruction, MAX(layout->frame.entry, layout->frame.bytecode_copy)));
    return last / 8 * 8 + 8;
}

static PythonFrame decode(const PythonLayout *layout, uint64_t address, const uint8_t *bytes) {
    const int64_t index = int_in(bytes, layout->frame.instruction);
    return (PythonFrame){
        .address = address,
        .code = word_in(bytes, layout->frame.code) & ~(uint64_t)REFERENCE_TAGS,
        .instruction = layout->frame.index_bytes ? (uint64_t)MAX(index, 0) * layout->frame.index_bytes
                                                 : word_in(bytes, layout->frame.instruction),
        .bytecode_copy = layout->frame.bytecode_copy ? int_in(bytes, layout->frame.bytecode_copy) : 0,
        .is_entry = layout->frame_style == FRAMES_OBJECTS ||
                    (layout->frame_style == FRAMES_ENTRY_FLAG && bytes[layout->frame.entry]),
    };
}

/* Each call of 3.11's evaluation loop keeps a _PyCFrame, which points to that of the call before. */
static void anchor_at_cframes(const PythonLayout *layout, uint64_t cframe, const StackCopy *native,
                              PythonStack *stack) {
    for (PythonFrame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        if (!frame->is_entry) continue;
        frame->anchor = cframe;
        if (!stack_word(native, cframe + layout->cframe.previous, &cframe)) return;
    }
}

static void add_frame(const PythonLayout *layout, uint64_t address, const uint8_t *bytes, PythonStack *stack) {
    PythonFrame *callee = stack->count ? &stack->frames[stack->count - 1] : NULL;
    if (layout->frame_style != FRAMES_ENTRY_FRAME || bytes[layout->frame.entry] < FIRST_ENTRY_OWNER) {
        stack->frames[stack->count++] = decode(layout, address, bytes);
    } else if (callee && !callee->is_entry) {
        callee->is_entry = true;
        callee->anchor = address;
    }
}

bool python_frames_read(const PythonProcess *python, uint64_t innermost, uint64_t cframe, const StackWalk *walk,
                        PythonStack *stack) {
    const PythonLayout *layout = python->layout;
    FrameReader reader;
    reader.python = python, reader.frame_bytes = frame_bytes(layout), reader.last = reader.windows;
    reader.windows[0].start = reader.windows[0].size = reader.windows[1].start = reader.windows[1].size = 0;
    reader.native = walk->still ? walk->unwinder.stack : (StackCopy){0};
    stack->count = 0;
    const size_t most = MIN(walk->capacity, MOST_PYTHON_FRAMES);
    uint64_t address = innermost, passed = 0; /* Brent's test for a cycle */
    for (size_t steps = 1; address && stack->count < most; steps++) {
        const uint8_t *bytes = address % 8 || address == passed || steps > 4 * most ? NULL : frame_at(&reader, address);
        if (!bytes) return false;
        add_frame(layout, address, bytes, stack);
        if ((steps & (steps - 1)) == 0) passed = address;
        address = word_in(bytes, layout->frame.previous);
    }
    if (layout->frame_style == FRAMES_ENTRY_FLAG) anchor_at_cframes(layout, cframe, &walk->unwinder.stack, stack);
    stack->whole = !address;
    /* A frame that is being unlinked ends the chain short of any entry. */
    return address || !stack->count || stack->frames[stack->count - 1].is_entry;
}
