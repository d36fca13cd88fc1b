#include "runtimes/cpython/objects.h"

enum { MOST_CHARACTERS = 4096, MOST_BYTES = 4 * MIB, TEXT_HEAD_BYTES = 72 };

uint64_t python_word(const PythonProcess *python, uint64_t address) {
    uint64_t word;
    return remote_read(&python->process->memory, address, &word, sizeof word) ? word : 0;
}

bool python_has_type(const PythonProcess *python, uint64_t object, const char *name) {
    const uint64_t type = python_word(python, object + python->layout->object.type);
    char found[8];
    return remote_text(&python->process->memory, python_word(python, type + python->layout->object.type_name), found,
                       sizeof found) &&
           g_str_equal(found, name);
}

/* Python keeps each byte of a file's name that it could not decode as one of these surrogates. */
static bool is_escaped_byte(gunichar character) {
    return character >= 0xdc80 && character <= 0xdcff;
}

static char *decode(const uint8_t *units, size_t length, size_t width) {
    g_autoptr(GString) text = g_string_sized_new(length);
    for (size_t i = 0; i <= length; i++) {
        gunichar character = 0;
        memcpy(&character, units + i * width, width);
        if ((character == 0) != (i == length)) return NULL;
        if (is_escaped_byte(character))
            g_string_append_c(text, (char)character);
        else if (!g_unichar_validate(character))
            return NULL;
        else if (character)
            g_string_append_unichar(text, character);
    }
    return g_string_free(g_steal_pointer(&text), false);
}

char *python_text(const PythonProcess *python, uint64_t object) {
    enum { KIND = 7, COMPACT = 8, ASCII = 16 };
    const PythonLayout *layout = python->layout;
    uint8_t head[TEXT_HEAD_BYTES];
    if (!remote_read(&python->process->memory, object, head, layout->text.state + sizeof(int32_t))) return NULL;
    const uint64_t length = word_in(head, layout->text.length);
    const uint32_t state = (uint32_t)int_in(head, layout->text.state) >> layout->text.kind_bit, width = state & KIND;
    if (length > MOST_CHARACTERS || (width != 1 && width != 2 && width != 4)) return NULL;
    const uint64_t data = state & COMPACT
                              ? object + (state & ASCII ? layout->text.ascii_bytes : layout->text.compact_bytes)
                              : python_word(python, object + layout->text.compact_bytes);
    g_autofree uint8_t *units = g_malloc((length + 1) * width);
    return remote_read(&python->process->memory, data, units, (length + 1) * width) ? decode(units, length, width)
                                                                                    : NULL;
}

GBytes *python_bytes(const PythonProcess *python, uint64_t object) {
    const RemoteMemory *memory = &python->process->memory;
    uint64_t size;
    if (!remote_read(memory, object + python->layout->object.size, &size, sizeof size) || size > MOST_BYTES)
        return NULL;
    g_autofree uint8_t *bytes = g_malloc(size + 1);
    if (!remote_read(memory, object + python->layout->object.bytes, bytes, size + 1) || bytes[size]) return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}
