/* A CPython's memory with any of its words changed. An input's first byte chooses the version, and the rest is a list
 * of changes. The same bytes are also read as a line table, a source and a table of offsets. */
#include "../support/python_image.h"
#include "fuzz.h"
#include "runtimes/cpython/line_table.h"
#include "runtimes/cpython/scopes.h"

#include <string.h>

typedef struct {
    uint16_t place, other; /* each counts the words that are not 0 */
    uint8_t kind, shift;
    int16_t value;
} Damage;

static void apply(PythonImage *image, const GArray *places, const Damage *change) {
    const uint64_t place = g_array_index(places, uint64_t, change->place % places->len);
    const uint64_t other = g_array_index(places, uint64_t, change->other % places->len);
    const uint64_t words[] = {other, python_image_get(image, other), python_image_get(image, place) + change->value,
                              change->value};
    if (change->kind % 6 < G_N_ELEMENTS(words))
        python_image_set(image, place + (change->kind & 64 ? change->shift % 8 * 8 : 0), words[change->kind % 6], 8);
    else
        python_image_set(image, place + change->shift % 64, change->value, change->kind % 2 + 1);
}

static void walk(PythonImage *image) {
    for (int i = 0; i < 3; i++) {
        image->walk.still = i != 1;
        g_assert_cmpstr(python_image_walk(image, PYTHON_TID + i / 2), !=, "");
        g_assert_cmpuint(image->reads, <, 20000);
    }
}

static void read_as_tables(const GString *input) {
    for (LineFormat format = LINES_LNOTAB; format <= LINES_LOCATIONS; format++) {
        g_autoptr(GArray) table = line_table_decode(format, (const uint8_t *)input->str, input->len, 1);
        g_assert_nonnull(line_table_find(table, 0));
    }
    g_hash_table_unref(python_scopes_read(input->str));
}

/* The process is as the true table says, and is read as the damaged one does. */
static void damage_layout(PythonImage *image, int layout, const uint8_t *change) {
    const size_t first = PYTHON_LAYOUTS - G_N_ELEMENTS(python_tables);
    uint64_t table[DEBUG_OFFSETS_WORDS];
    PythonBinary binary = image->binary;
    if ((size_t)layout < first) return;
    memcpy(table, python_tables[layout - first], sizeof table);
    table[change[0] % DEBUG_OFFSETS_WORDS] += (int8_t)change[1];
    if (!python_layout_read(table, &binary.layout)) return;
    cpython_runtime.detach(image->state);
    cpython_runtime.forget(image->learnt);
    image->state = cpython_runtime.attach(image->learnt = cpython_describe(&binary), &image->process);
    walk(image);
}

void fuzz_cpython(const GString *input) {
    const int layout = (uint8_t)*input->str % PYTHON_LAYOUTS;
    g_autoptr(PythonImage) image = python_image_create(layout);
    python_image_call(image, python_image_code(image, "<string>", "<module>", 1), 1);
    python_image_call(image, python_image_code(image, "<frozen os>", "größe", 10), 2);
    python_image_call(image, python_image_code(image, "lib/python3.9/re/__init__.py", "compile", 20), 0);
    python_image_add_thread(image, PYTHON_TID + 1);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t at = PYTHON_IMAGE_START; at < PYTHON_IMAGE_START + image->used; at += 8)
        if (python_image_get(image, at)) g_array_append_val(places, at);
    Damage change;
    for (size_t at = 1; at + sizeof change <= MIN(input->len, KIB); at += sizeof change) {
        memcpy(&change, input->str + at, sizeof change);
        if (change.kind > 224) walk(image); /* so that what is cached goes stale */
        apply(image, places, &change);
    }
    walk(image);
    if (input->len > 2) damage_layout(image, layout, (const uint8_t *)input->str + 1);
    read_as_tables(input);
}

void mutate_cpython(GString *changes, GRand *random) {
    for (size_t bytes = sizeof(Damage) * g_rand_int_range(random, 1, 4); bytes > 0; bytes--)
        g_string_prepend_c(changes, (char)g_rand_int(random));
}
