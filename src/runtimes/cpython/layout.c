#include "runtimes/cpython/layout.h"

#include <string.h>

// clang-format off
/* The members are in the order of their declarations. */
static const PythonLayout layouts[] = {
    {8, false, FRAMES_OBJECTS, LINES_LNOTAB, .runtime = {32, 1152, 544}, .interpreter = {0, 8},
     .thread = {8, 16, 24, 0, 176}, .frame = {24, 32, 104, .index_bytes = 1, 360},
     .code = {40, 104, 112, 0, 120, 48}, .object = {8, 24, 16, 32}, .text = {16, 32, 2, 48, 72}, .gil = {8, 16}},
    {9, false, FRAMES_OBJECTS, LINES_LNOTAB, .runtime = {32, 352}, .interpreter = {0, 8, 0, 816},
     .thread = {8, 16, 24, 0, 176}, .frame = {24, 32, 104, .index_bytes = 1, 360},
     .code = {40, 104, 112, 0, 120, 48}, .object = {8, 24, 16, 32}, .text = {16, 32, 2, 48, 72}, .gil = {8, 16}},
    {10, false, FRAMES_OBJECTS, LINES_RANGES, .runtime = {32, 352}, .interpreter = {0, 8, 0, 816},
     .thread = {8, 16, 24, 0, 176}, .frame = {24, 32, 96, .index_bytes = 2, 352},
     .code = {40, 104, 112, 0, 120, 48}, .object = {8, 24, 16, 32}, .text = {16, 32, 2, 48, 72}, .gil = {8, 16}},
    {11, false, FRAMES_ENTRY_FLAG, LINES_LOCATIONS, .runtime = {40, 360}, .interpreter = {0, 16, 0, 848},
     .thread = {8, 16, 0, 56, 152, 160}, .cframe = {8, 16}, .frame = {48, 32, 56, 68, .locals = 72},
     .code = {72, 112, 120, 128, 136, 184}, .object = {8, 24, 16, 32}, .text = {16, 32, 2, 48, 72}, .gil = {8, 16}},
    {12, false, FRAMES_ENTRY_FRAME, LINES_LOCATIONS, .runtime = {40}, .interpreter = {0, 72, 384, 312},
     .thread = {8, 16, 0, 56, 136, 144}, .cframe = {0, 8}, .frame = {8, 0, 56, 70, .locals = 72},
     .code = {68, 112, 120, 128, 136, 192}, .object = {8, 24, 16, 32}, .text = {16, 32, 2, 40, 56}, .gil = {8, 16}},
};
// clang-format on

/* The table gives no names, so a version's row says in which word each offset stands. Those that follow one in a fixed
 * order have no column. */
typedef struct {
    int minor;
    uint8_t gc, gil_pointer, gil, thread_next, pthread, frame_previous, code_file, type, bytes_size, text_state,
        collecting;
    uint8_t bytecode_copy, bytecode_copies;
} TableOrder;

static const TableOrder orders[] = {
    {13, 10, 14, 15, 21, 24, 29, 35, 45, 65, 68, 72},
    {14, 11, 15, 16, 24, 27, 32, 40, 51, 75, 78, 82, 38, 49},
    {15, 11, 15, 16, 24, 30, 40, 48, 59, 87, 90, 95, 46, 57},
};

enum { WORD_VERSION = 1, WORD_FREE_THREADED = 2, WORD_INTERPRETERS = 5, WORD_NEXT = 8, WORD_THREADS = 9 };

const PythonLayout *python_layout_of(int minor) {
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (layouts[i].minor == minor) return &layouts[i];
    return NULL;
}

uint32_t python_table_version(const uint64_t table[DEBUG_OFFSETS_WORDS]) {
    return memcmp(table, "xdebugpy", sizeof *table) == 0 ? table[WORD_VERSION] : 0;
}

static PythonLayout from_table(const uint64_t *table, const TableOrder *order) {
    const uint64_t *thread = table + order->thread_next, *frame = table + order->frame_previous;
    const uint64_t *code = table + order->code_file, *text = table + order->text_state, *gil = table + order->gil;
    const bool free_threaded = table[WORD_FREE_THREADED], has_copies = free_threaded && order->bytecode_copy;
    return (PythonLayout){
        order->minor,
        free_threaded,
        FRAMES_ENTRY_FRAME,
        LINES_LOCATIONS,
        .runtime = {table[WORD_INTERPRETERS]},
        .interpreter = {table[WORD_NEXT], table[WORD_THREADS], table[order->gil_pointer],
                        table[order->gc] + table[order->collecting]},
        .thread = {thread[0], thread[1], thread[2], 0, table[order->pthread], table[order->pthread + 1]},
        .frame = {frame[0], frame[1], frame[2], frame[4], has_copies ? table[order->bytecode_copy] : 0,
                  .locals = frame[3]},
        .code = {code[4], code[0], code[1], code[2], code[3], code[8], has_copies ? table[order->bytecode_copies] : 0},
        .object = {table[order->type], table[order->type + 2], table[order->bytes_size], table[order->bytes_size + 1]},
        .text = {text[1], text[0], has_copies ? 8 : 2, text[2], text[2] + 16},
        .gil = {gil[3] - gil[0], gil[2] - gil[0]},
    };
}

static bool are_below(uint32_t limit, const uint32_t *offsets, size_t count) {
    while (count && offsets[count - 1] < limit) count--;
    return !count;
}

#define ARE_BELOW(limit, ...) \
    are_below(limit, (const uint32_t[]){__VA_ARGS__}, sizeof(const uint32_t[]){__VA_ARGS__} / sizeof(uint32_t))

/* A table in another order than its row's would break these, which every release has kept. */
static bool is_plausible(const PythonLayout *l) {
    const uint32_t start = l->code.first_line, header = l->object.type + 8;
    return ARE_BELOW(MOST_FRAME_BYTES - 8, l->frame.previous, l->frame.code, l->frame.instruction, l->frame.entry,
                     l->frame.bytecode_copy) &&
           ARE_BELOW(MOST_THREAD_BYTES - 8, l->thread.next, l->thread.interpreter, l->thread.frame, l->thread.pthread,
                     l->thread.tid) &&
           ARE_BELOW(CODE_IDENTITY_BYTES - 7, l->code.file - start, l->code.lines - start) &&
           ARE_BELOW(64, l->object.type, l->text.state, l->gil.holder) && l->gil.locked == l->gil.holder + 8 &&
           l->code.name == l->code.file + 8 && l->code.qualified_name == l->code.name + 8 &&
           l->code.lines > l->code.qualified_name && l->thread.tid == l->thread.pthread + 8 &&
           l->object.size == header && l->text.length == header && l->object.type_name == header + 8;
}

bool python_layout_read(const uint64_t table[DEBUG_OFFSETS_WORDS], PythonLayout *layout) {
    const uint32_t version = python_table_version(table);
    for (const TableOrder *order = orders; order < orders + G_N_ELEMENTS(orders); order++) {
        if (version >> 16 != 0x300U + order->minor) continue;
        *layout = from_table(table, order);
        return is_plausible(layout);
    }
    return false;
}
