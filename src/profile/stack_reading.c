#include "profile/stack_reading.h"

#include "model/profile.h"
#include "symbols/names.h"
#include "symbols/tail_calls.h"

#include <inttypes.h>

/* One address. */
typedef struct {
    const char *key;
    bool users_own;
    GPtrArray *names; /* outermost first: all its functions; or for the user's, those inlined into their line */
} CodeReading;

struct StackReader {
    GHashTable *codes; /* CodeReading, by CodeAddress */
    StackReading reading;
};

static void code_reading_destroy(void *item) {
    g_ptr_array_unref(((CodeReading *)item)->names);
    g_free(item);
}

StackReader *stack_reader_create(void) {
    const StackReader reader = {g_hash_table_new_full(code_hash, code_equal, g_free, code_reading_destroy),
                                {.callees = g_ptr_array_new(), .through = g_ptr_array_new()}};
    return g_memdup2(&reader, sizeof reader);
}

void stack_reader_destroy(StackReader *reader) {
    g_hash_table_unref(reader->codes);
    g_ptr_array_unref(reader->reading.callees);
    g_ptr_array_unref(reader->reading.through);
    g_free(reader);
}

G_GNUC_PRINTF(1, 2) static const char *interned(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(text);
}

/* The debug information of the system's libraries is large and seldom there, so only their symbols are read. */
static void read_inlined(CodeReading *reading, CodeAddress code) {
    const GArray *frames = module_frames(code.module, code.offset);
    for (guint i = 0; i < frames->len && !reading->users_own; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        reading->users_own = frame->users_own && frame->file;
        if (reading->users_own) reading->key = interned("%s:%d", frame->file, frame->line);
        if (!reading->users_own && frame->function)
            g_ptr_array_insert(reading->names, 0, (void *)public_name(frame->function));
    }
}

static const CodeReading *read_code(StackReader *reader, CodeAddress code) {
    CodeReading *reading = g_hash_table_lookup(reader->codes, &code);
    if (reading) return reading;
    reading = g_new0(CodeReading, 1);
    reading->names = g_ptr_array_new();
    g_hash_table_insert(reader->codes, g_memdup2(&code, sizeof code), reading);
    if (!code.module) return reading;
    Symbol function = {0};
    module_function(code.module, code.offset, &function);
    if (!module_is_runtime(code.module))
        read_inlined(reading, code);
    else if (function.name)
        g_ptr_array_add(reading->names, (void *)public_name(function.name));
    if (!reading->key)
        reading->key = function.name ? interned("%s %s", module_path(code.module), function.name)
                                     : interned("%s+%" PRIx64, module_path(code.module), function.start);
    return reading;
}

static const char *role_of(const CodeAddress *frames, size_t depth) {
    for (size_t i = depth; i--;)
        if (frames[i].module && g_str_equal(module_path(frames[i].module), ROLE_MODULE))
            return module_line(frames[i].module, frames[i].offset)->function;
    return NULL;
}

/* The caller may be at the same address, if the owner's function was inlined into it. */
static void find_inlined_caller(StackReading *reading, CodeAddress code) {
    const GArray *frames = module_frames(code.module, code.offset);
    bool outside = false;
    for (guint i = 0; i < frames->len && !reading->caller.module; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        if (outside && !frame->users_own && frame->function)
            g_ptr_array_add(reading->through, (void *)public_name(frame->function));
        if (outside && frame->users_own) reading->caller = code, reading->caller_frame = frame;
        outside |= frame->users_own;
    }
}

static void find_caller(StackReader *reader, const CodeAddress *frames, size_t depth) {
    StackReading *reading = &reader->reading;
    for (size_t i = 0; i < depth && !reading->caller.module; i++) {
        const CodeReading *code = read_code(reader, frames[i]);
        g_ptr_array_extend(reading->through, code->names, NULL, NULL);
        if (code->users_own && code->key != reading->key)
            reading->caller = frames[i], reading->caller_frame = module_line(frames[i].module, frames[i].offset);
    }
}

/* A library's function that has no name still says which library it is in. */
static void list_callees(StackReader *reader, const CodeAddress *frames, size_t owner) {
    GPtrArray *callees = reader->reading.callees;
    if (reader->reading.users_own) g_ptr_array_extend(callees, read_code(reader, frames[owner])->names, NULL, NULL);
    for (size_t i = owner; i--;) g_ptr_array_extend(callees, read_code(reader, frames[i])->names, NULL, NULL);
    if (callees->len || !owner || !frames[0].module || frames[0].module == frames[owner].module) return;
    g_autofree char *library = g_path_get_basename(module_path(frames[0].module));
    g_ptr_array_add(callees, (void *)g_intern_string(library));
}

const StackReading *stack_read(StackReader *reader, const Stack *stack) {
    StackReading *reading = &reader->reading;
    *reading = (StackReading){.key = "", .callees = reading->callees, .through = reading->through};
    g_ptr_array_set_size(reading->callees, 0);
    g_ptr_array_set_size(reading->through, 0);
    if (!stack || !stack->depth) return reading;
    g_autoptr(GArray) whole = frames_with_tail_calls(stack->frames, stack->depth);
    const CodeAddress *frames = (const CodeAddress *)whole->data;
    const size_t owner = stack_owner(frames, whole->len);
    const CodeReading *code = read_code(reader, frames[owner]);
    *reading = (StackReading){frames[owner],
                              code->key ?: "",
                              code->users_own,
                              .role = role_of(frames, whole->len),
                              .callees = reading->callees,
                              .through = reading->through};
    if (code->users_own) find_inlined_caller(reading, frames[owner]);
    find_caller(reader, frames + owner + 1, whole->len - owner - 1);
    list_callees(reader, frames, owner);
    return reading;
}
