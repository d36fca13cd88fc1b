#include "python_image.h"

#include "runtimes/stack_walk.h"

#include <string.h>

#define COOKIE UINT64_C(0x7970677562656478) /* xdebugpy */

enum { ROWS = 5, OBJECT_BYTES = 256, NATIVE_PC = 0x1000 };

// clang-format off
const uint64_t python_tables[3][DEBUG_OFFSETS_WORDS] = {
    {COOKIE, 0x30d10f0, 0, 283408, 608, 632, 194984, 7272, 7264, 7344, 7400, 7656, 7640, 7648, 16, 7752, 0, 7768,
     7760, 312, 0, 8, 16, 72, 152, 160, 232, 32, 80, 8, 0, 56, 72, 70, 208, 112, 120, 128, 136, 68, 52, 96, 104,
     200, 16, 8, 416, 24, 88, 168, 32, 24, 16, 40, 24, 16, 48, 32, 40, 24, 16, 32, 16, 24, 40, 16, 32, 64, 32, 16,
     40, 240, 200},
    {COOKIE, 0x30e07f0, 1, 362368, 784, 808, 246720, 7280, 7272, 7344, 7360, 7408, 7712, 7696, 7704, 16, 7808, 0,
     7832, 7824, 8024, 17628, 832, 0, 8, 16, 72, 152, 160, 232, 32, 88, 8, 0, 56, 80, 78, 64, 72, 240, 128, 136,
     144, 152, 84, 68, 112, 120, 232, 224, 32, 24, 432, 40, 104, 184, 56, 48, 32, 56, 40, 32, 216, 40, 56, 48, 64,
     48, 56, 40, 32, 48, 32, 40, 56, 32, 48, 80, 48, 32, 56, 288, 192},
    {COOKIE, 0x30f01f0, 0, 346568, 912, 936, 226240, 7272, 7264, 7336, 7352, 7400, 7592, 7576, 7584, 16, 7736, 0,
     7752, 7744, 7944, 0, 888, 0, 8, 16, 72, 80, 88, 96, 176, 184, 256, 32, 36, 40, 136, 288, 0, 88, 8, 0, 56, 80,
     74, 64, 0, 216, 112, 120, 128, 136, 68, 52, 96, 104, 208, 0, 16, 8, 424, 24, 88, 168, 32, 288, 944, 888, 40,
     32, 16, 40, 24, 16, 200, 24, 40, 32, 48, 32, 40, 24, 16, 32, 16, 24, 40, 16, 32, 64, 32, 16, 40, 56, 176, 112},
};
// clang-format on

static size_t read_image(void *context, uint64_t address, void *bytes, size_t count) {
    PythonImage *image = context;
    const uint64_t offset = address - PYTHON_IMAGE_START;
    image->reads++;
    if (offset >= image->used) return 0;
    count = MIN(count, image->used - offset);
    memcpy(bytes, image->bytes + offset, count);
    return count;
}

static bool gather_image(void *context, const uint64_t *addresses, size_t count, size_t each, void *bytes) {
    PythonImage *image = context;
    const size_t reads = image->reads;
    const bool succeeded = remote_gather(&(RemoteMemory){read_image, image}, addresses, count, each, bytes);
    image->reads = reads + 1;
    return succeeded;
}

void python_image_set(PythonImage *image, uint64_t address, uint64_t value, size_t bytes) {
    g_assert_cmpuint(address - PYTHON_IMAGE_START + bytes, <=, PYTHON_IMAGE_BYTES);
    memcpy(image->bytes + (address - PYTHON_IMAGE_START), &value, bytes);
}

uint64_t python_image_get(const PythonImage *image, uint64_t address) {
    uint64_t word;
    memcpy(&word, image->bytes + (address - PYTHON_IMAGE_START), sizeof word);
    return word;
}

static void set(PythonImage *image, uint64_t address, uint64_t word) {
    python_image_set(image, address, word, sizeof word);
}

static uint64_t allocate(PythonImage *image, size_t bytes) {
    const uint64_t address = PYTHON_IMAGE_START + image->used;
    image->used += (bytes + 15) / 16 * 16;
    g_assert_cmpuint(image->used, <=, PYTHON_IMAGE_BYTES);
    return address;
}

uint64_t python_image_text(PythonImage *image, const char *text) {
    const PythonLayout *layout = &image->binary.layout;
    const bool is_ascii = g_str_is_ascii(text);
    const size_t length = g_utf8_strlen(text, -1), width = is_ascii ? 1 : 4;
    const size_t head = is_ascii ? layout->text.ascii_bytes : layout->text.compact_bytes;
    const uint64_t object = allocate(image, head + (length + 1) * width);
    set(image, object + layout->text.length, length);
    set(image, object + layout->text.state, (width | 8 | (is_ascii ? 16 : 0)) << layout->text.kind_bit);
    for (size_t i = 0; i < length; i++, text = g_utf8_next_char(text))
        python_image_set(image, object + head + i * width, g_utf8_get_char(text), width);
    return object;
}

static uint64_t add_bytes(PythonImage *image, const char *bytes, size_t size) {
    const uint64_t object = allocate(image, image->binary.layout.object.bytes + size + 1);
    set(image, object + image->binary.layout.object.size, size);
    memcpy(image->bytes + (object - PYTHON_IMAGE_START) + image->binary.layout.object.bytes, bytes, size);
    return object;
}

uint64_t python_image_code(PythonImage *image, const char *file, const char *name, int first_line) {
    static const char tables[][9] = {"\2\1\2\1\0\0\0\0", "\2\0\2\1\2\1\0\0", "\x80\0\xd8\0\0\xd8\0\0"};
    const PythonLayout *layout = &image->binary.layout;
    const uint64_t code = allocate(image, OBJECT_BYTES);
    set(image, code + layout->object.type, image->code_type);
    python_image_set(image, code + layout->code.first_line, first_line, 4);
    set(image, code + layout->code.file, python_image_text(image, file));
    set(image, code + (layout->code.qualified_name ?: layout->code.name), python_image_text(image, name));
    set(image, code + layout->code.lines, add_bytes(image, tables[layout->line_format], 8));
    if (layout->frame.index_bytes) set(image, code + layout->code.bytecode, add_bytes(image, "abcdef", 6));
    return code;
}

static uint64_t link_frame(PythonImage *image) {
    const PythonLayout *layout = &image->binary.layout;
    const uint64_t frame = allocate(image, MOST_FRAME_BYTES);
    set(image, frame + layout->frame.previous, image->frame);
    set(image, image->cframe ? image->cframe + layout->cframe.frame : image->thread + layout->thread.frame, frame);
    return image->frame = frame;
}

uint64_t python_image_call(PythonImage *image, uint64_t code, int instruction) {
    const PythonLayout *layout = &image->binary.layout;
    const bool is_first = !image->frame;
    if (is_first && layout->frame_style == FRAMES_ENTRY_FRAME)
        python_image_set(image, link_frame(image) + layout->frame.entry, 3, 1);
    const uint64_t frame = link_frame(image);
    const int64_t offset = (int64_t)instruction * BYTECODE_UNIT_BYTES;
    if (is_first && layout->frame_style == FRAMES_ENTRY_FLAG)
        python_image_set(image, frame + layout->frame.entry, 1, 1);
    set(image, frame + layout->frame.code, code | (layout->minor >= 14));
    set(image, frame + layout->frame.instruction,
        layout->frame.index_bytes ? (uint64_t)(offset / layout->frame.index_bytes)
                                  : code + layout->code.bytecode + offset);
    return frame;
}

uint64_t python_image_add_thread(PythonImage *image, pid_t tid) {
    const PythonLayout *layout = &image->binary.layout;
    const uint64_t thread = allocate(image, MOST_THREAD_BYTES), pthread = allocate(image, 1024);
    const uint64_t head = image->interpreter + layout->interpreter.threads;
    set(image, thread + layout->thread.next, python_image_get(image, head));
    set(image, thread + layout->thread.interpreter, image->interpreter);
    set(image, thread + layout->thread.pthread, pthread);
    set(image, pthread + 0x2d0, tid);
    if (layout->thread.tid) set(image, thread + layout->thread.tid, tid);
    if (layout->thread.cframe) set(image, thread + layout->thread.cframe, allocate(image, 32));
    set(image, head, thread);
    return thread;
}

static void add_interpreter(PythonImage *image) {
    const PythonLayout *layout = &image->binary.layout;
    const uint64_t runtime = image->binary.runtime = allocate(image, 2 * KIB);
    const uint64_t interpreter = image->interpreter = allocate(image, 8 * KIB);
    set(image, runtime + layout->runtime.interpreters, interpreter);
    image->gil = layout->runtime.gil ? runtime + layout->runtime.gil : allocate(image, OBJECT_BYTES);
    if (!layout->runtime.gil) set(image, interpreter + layout->interpreter.gil_pointer, image->gil);
    image->collecting = layout->runtime.collecting ? runtime + layout->runtime.collecting
                                                   : interpreter + layout->interpreter.collecting;
    image->code_type = allocate(image, OBJECT_BYTES);
    set(image, image->code_type + layout->object.type_name, add_bytes(image, "code", 4) + layout->object.bytes);
    image->thread = python_image_add_thread(image, PYTHON_TID);
    if (layout->thread.cframe) image->cframe = python_image_get(image, image->thread + layout->thread.cframe);
    set(image, image->gil + layout->gil.holder, image->thread);
    set(image, image->gil + layout->gil.locked, 1);
}

PythonImage *python_image_create(int layout) {
    PythonImage *image = g_new0(PythonImage, 1);
    if (layout < ROWS)
        image->binary.layout = *python_layout_of(CPYTHON_OLDEST + layout);
    else
        g_assert_true(python_layout_read(python_tables[layout - ROWS], &image->binary.layout));
    add_interpreter(image);
    image->process = (RuntimeProcess){0, modules_create(), 0, {read_image, image, gather_image}};
    image->space = space_create(image->process.modules, 0);
    image->learnt = cpython_describe(&image->binary);
    image->state = cpython_runtime.attach(image->learnt, &image->process);
    image->walk.still = true;
    return image;
}

void python_image_destroy(PythonImage *image) {
    cpython_runtime.detach(image->state);
    cpython_runtime.forget(image->learnt);
    space_destroy(image->space);
    modules_destroy(image->process.modules);
    g_free(image->text);
    g_free(image);
}

static void describe(GString *text, CodeAddress code) {
    const SourceFrame *frame = code.module ? module_line(code.module, code.offset) : NULL;
    if (text->len) g_string_append(text, ", ");
    if (frame)
        g_string_append_printf(text, "%s%s %s:%d", frame->function, frame->users_own ? "*" : "", frame->file,
                               frame->line);
    else
        g_string_append(text, "native");
}

const char *python_image_walk(PythonImage *image, pid_t tid) {
    static uint64_t frames[128];
    Registers registers = {.pc = NATIVE_PC};
    register_set(&registers, register_roles.stack_pointer, NATIVE_PC);
    image->walk = (StackWalk){.tid = tid,
                              .still = image->walk.still,
                              .blocked = image->walk.blocked,
                              .unwinder = unwinder_begin(image->space, &registers, NULL, 0),
                              .frames = frames,
                              .capacity = G_N_ELEMENTS(frames)};
    image->reads = 0;
    stack_walk_with(&cpython_runtime, image->state, &image->walk);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < image->walk.depth; i++) describe(text, space_code(image->space, frames[i]));
    g_free(image->text);
    return image->text = g_string_free(text, false);
}
