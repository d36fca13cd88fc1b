/* The layout is the start of trace-cmd.dat(5). */
#include "formats/perf_data/tracepoints.h"

#include "formats/perf_data/cursor.h"

#include <stdlib.h>

enum { MAGIC_BYTES = 10, MOST_FORMAT_BYTES = 64 * KIB, MOST_FIELDS = 256 };

static void clear_field(void *field) {
    g_free(((TraceField *)field)->name);
}

static void tracepoint_destroy(void *item) {
    Tracepoint *tracepoint = item;
    g_array_unref(tracepoint->fields);
    g_free(tracepoint->print);
    g_free(tracepoint);
}

static uint32_t number_after(const char *line, const char *key) {
    const char *found = strstr(line, key);
    return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

/* "field:char comm[16]; offset:8; size:16; signed:0;" */
static void add_field(Tracepoint *tracepoint, const char *line) {
    g_autofree char *declaration = g_strndup(line, strcspn(line, ";"));
    char *bracket = g_str_has_suffix(declaration, "]") ? strrchr(declaration, '[') : NULL;
    TraceField field = {.offset = number_after(line, "offset:"),
                        .size = number_after(line, "size:"),
                        .is_signed = number_after(line, "signed:"),
                        .is_relative = strstr(declaration, "__rel_loc")};
    field.is_elsewhere = field.is_relative || strstr(declaration, "__data_loc");
    field.is_text = (bracket || field.is_elsewhere) && strstr(declaration, "char");
    if (bracket) field.element_size = MAX(1, field.size / (number_after(bracket, "[") ?: UINT32_MAX));
    if (bracket) *bracket = '\0';
    const char *space = strrchr(declaration, ' ');
    field.name = g_strdup(space ? space + 1 + (space[1] == '*') : declaration);
    g_array_append_val(tracepoint->fields, field);
}

static void add_format(GHashTable *tracepoints, PerfBytes bytes) {
    g_autofree char *text = g_strndup((const char *)bytes.bytes, MIN(bytes.size, MOST_FORMAT_BYTES));
    Tracepoint *tracepoint = g_new0(Tracepoint, 1);
    tracepoint->fields = g_array_new(false, false, sizeof(TraceField));
    g_array_set_clear_func(tracepoint->fields, clear_field);
    g_hash_table_insert(tracepoints, GSIZE_TO_POINTER(number_after(text, "\nID: ")), tracepoint);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (g_str_has_prefix(line, "\tfield:") && tracepoint->fields->len < MOST_FIELDS) add_field(tracepoint, line);
        if (g_str_has_prefix(line, "print fmt: ") && !tracepoint->print)
            tracepoint->print = g_strdup(strchr(line, ':') + 1);
    }
}

static void skip_name(PerfCursor *cursor) {
    cursor_bytes(cursor, strnlen((const char *)cursor->at, cursor->left) + 1, "name");
}

static PerfBytes take_file(PerfCursor *cursor) {
    return cursor_bytes(cursor, cursor_u64(cursor, "size"), "file");
}

static void add_formats(GHashTable *tracepoints, PerfCursor *cursor) {
    for (uint32_t left = cursor_u32(cursor, "count"); left && !cursor->overrun; left--) {
        const PerfBytes format = take_file(cursor);
        if (format.size) add_format(tracepoints, format);
    }
}

GHashTable *tracepoints_read(PerfBytes tracing_data) {
    GHashTable *tracepoints = g_hash_table_new_full(NULL, NULL, NULL, tracepoint_destroy);
    PerfCursor cursor = cursor_over(tracing_data);
    cursor_bytes(&cursor, MAGIC_BYTES, "magic");
    skip_name(&cursor);
    cursor_bytes(&cursor, 2 + sizeof(uint32_t), "byte order and sizes");
    for (int header = 0; header < 2; header++) skip_name(&cursor), take_file(&cursor);
    add_formats(tracepoints, &cursor);
    for (uint32_t left = cursor_u32(&cursor, "subsystems"); left && !cursor.overrun; left--)
        skip_name(&cursor), add_formats(tracepoints, &cursor);
    return tracepoints;
}
