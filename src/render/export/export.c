#include "render/export/export.h"

#include <stdlib.h>

void export_json_text(GString *out, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_auto_t *value = valid ? json_string(valid) : json_null();
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    g_string_append(out, quoted);
    free(quoted);
}

static int earlier_first(const void *a, const void *b) {
    return larger_first((*(TableSample *const *)b)->at_s, (*(TableSample *const *)a)->at_s);
}

GPtrArray *export_samples_by_thread(const StackTable *table) {
    GPtrArray *threads = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_auto(Numbering) places = numbering_create();
    for (guint i = 0; i < table->samples->len; i++) {
        TableSample *sample = TABLE_AT(table->samples, TableSample, i);
        const guint place = numbering_of(&places, sample->thread);
        if (place == threads->len) g_ptr_array_add(threads, g_ptr_array_new());
        g_ptr_array_add(threads->pdata[place], sample);
    }
    FOR_EACH (GPtrArray, samples, threads) g_ptr_array_sort(samples, earlier_first);
    return threads;
}

Numbering numbering_create(void) {
    return (Numbering){g_hash_table_new(NULL, NULL), g_array_new(false, false, sizeof(intptr_t))};
}

void numbering_clear(Numbering *numbering) {
    g_hash_table_unref(numbering->numbers);
    g_array_unref(numbering->items);
}

int numbering_of(Numbering *numbering, intptr_t item) {
    void *number;
    if (g_hash_table_lookup_extended(numbering->numbers, (void *)item, NULL, &number)) return GPOINTER_TO_INT(number);
    g_hash_table_insert(numbering->numbers, (void *)item, GUINT_TO_POINTER(numbering->items->len));
    return (int)g_array_append_val(numbering->items, item)->len - 1;
}
