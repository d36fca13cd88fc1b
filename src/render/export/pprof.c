/* pprof's profile.proto. A frame here is a Location with a Function of its own; pprof merges those by name. */
#include "render/export/export.h"

#include <string.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_DURATION = 10,
    PROFILE_DEFAULT_TYPE = 14
};
enum { ID = 1, TYPE_NAME = 1, TYPE_UNIT, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

typedef struct {
    GString *out;
    const StackTable *table;
    Numbering strings, libraries; /* of interned texts */
    bool has[MEASURE_KINDS];
} Writer;

typedef struct {
    gint64 key; /* the thread and the stack */
    double samples, weights[MEASURE_KINDS], wall_ns;
} Total;

static void put_varint(GString *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}

static void put_number(GString *out, int field, uint64_t number) {
    put_varint(out, field << 3 | WIRE_NUMBER);
    put_varint(out, number);
}

/* Frees the message. */
static void put_message(GString *out, int field, GString *message) {
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, message->len);
    g_string_append_len(out, message->str, (gssize)message->len);
    g_string_free(message, true);
}

static void put_text(Writer *writer, GString *out, int field, const char *text) {
    put_number(out, field, numbering_of(&writer->strings, (intptr_t)g_intern_string(text ?: "")));
}

/* A ValueType and a Label are both two texts, in fields 1 and 2. */
static void put_pair(Writer *writer, GString *out, int field, const char *first, const char *second) {
    GString *pair = g_string_new(NULL);
    put_text(writer, pair, TYPE_NAME, first);
    put_text(writer, pair, TYPE_UNIT, second);
    put_message(out, field, pair);
}

static bool has_wall_time(const Writer *writer) {
    return writer->has[MEASURE_CPU] && writer->has[MEASURE_WAIT];
}

static void put_types(Writer *writer) {
    const StackTable *table = writer->table;
    GString *out = writer->out;
    if (table->is_sampled && writer->has[MEASURE_CPU]) put_pair(writer, out, PROFILE_SAMPLE_TYPE, "samples", "count");
    if (writer->has[MEASURE_CPU])
        put_pair(writer, out, PROFILE_SAMPLE_TYPE, table->event ?: "cpu", table->event ? "count" : "nanoseconds");
    if (writer->has[MEASURE_WAIT]) put_pair(writer, out, PROFILE_SAMPLE_TYPE, "wait", "nanoseconds");
    if (has_wall_time(writer)) put_pair(writer, out, PROFILE_SAMPLE_TYPE, "wall", "nanoseconds");
    put_text(writer, out, PROFILE_DEFAULT_TYPE, writer->has[MEASURE_CPU] ? table->event ?: "cpu" : "wait");
}

static uint64_t whole(double amount) {
    return (uint64_t)llround(fmin(amount, JSON_MAX_INTEGER));
}

static void put_sample(Writer *writer, const Total *total) {
    const StackTable *table = writer->table;
    GString *sample = g_string_new(NULL), *locations = g_string_new(NULL), *values = g_string_new(NULL);
    for (int32_t at = (int32_t)total->key; at != NO_CALLER; at = TABLE_AT(table->stacks, TableStack, at)->caller)
        put_varint(locations, TABLE_AT(table->stacks, TableStack, at)->frame + 1);
    if (table->is_sampled && writer->has[MEASURE_CPU]) put_varint(values, whole(total->samples));
    for (SampleMeasure measure = 0; measure < MEASURE_KINDS; measure++)
        if (writer->has[measure]) put_varint(values, whole(total->weights[measure]));
    if (has_wall_time(writer)) put_varint(values, whole(total->wall_ns));
    put_message(sample, SAMPLE_LOCATIONS, locations);
    put_message(sample, SAMPLE_VALUES, values);
    const TableThread *thread = TABLE_AT(table->threads, TableThread, total->key >> 32);
    g_autofree char *pid = g_strdup_printf("%d", thread->pid), *tid = g_strdup_printf("%d", thread->tid);
    const char *const labels[][2] = {{"thread", thread->name}, {"pid", pid}, {"tid", tid}};
    for (size_t i = 0; table->is_sampled && i < G_N_ELEMENTS(labels); i++)
        put_pair(writer, sample, SAMPLE_LABEL, labels[i][0], labels[i][1]);
    put_message(writer->out, PROFILE_SAMPLE, sample);
}

static GPtrArray *add_up(Writer *writer) {
    GPtrArray *totals = g_ptr_array_new_with_free_func(g_free);
    g_auto(Numbering) places = numbering_create();
    for (guint i = 0; i < writer->table->samples->len; i++) {
        const TableSample *sample = TABLE_AT(writer->table->samples, TableSample, i);
        /* The low half alone is hashed, so the thread goes there too. */
        const gint64 key = (gint64)sample->thread << 32 | sample->stack;
        const guint place = numbering_of(&places, key ^ (guint32)sample->thread * 65599U);
        if (place == totals->len) g_ptr_array_add(totals, g_memdup2(&(Total){key}, sizeof(Total)));
        Total *total = totals->pdata[place];
        total->samples += sample->measure == MEASURE_CPU;
        total->weights[sample->measure] += sample->weight;
        total->wall_ns += table_sample_ns(writer->table, sample);
        writer->has[sample->measure] = true;
    }
    return totals;
}

static void put_frame(Writer *writer, const TableFrame *frame, guint id) {
    GString *function = g_string_new(NULL), *location = g_string_new(NULL), *line = g_string_new(NULL);
    put_number(function, ID, id);
    put_text(writer, function, FUNCTION_NAME, frame->function);
    put_text(writer, function, FUNCTION_FILE, frame->file);
    put_message(writer->out, PROFILE_FUNCTION, function);
    put_number(line, LINE_FUNCTION, id);
    put_number(line, LINE_NUMBER, MAX(frame->line, 0));
    put_number(location, ID, id);
    put_number(location, LOCATION_MAPPING, numbering_of(&writer->libraries, (intptr_t)frame->library) + 1);
    put_message(location, LOCATION_LINE, line);
    put_message(writer->out, PROFILE_LOCATION, location);
}

/* The flags keep pprof from looking for the file in order to name addresses. */
static void put_mapping(Writer *writer, guint index) {
    GString *mapping = g_string_new(NULL);
    put_number(mapping, ID, index + 1);
    put_text(writer, mapping, MAPPING_FILE, (const char *)g_array_index(writer->libraries.items, intptr_t, index));
    for (int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++) put_number(mapping, flag, true);
    put_message(writer->out, PROFILE_MAPPING, mapping);
}

/* pprof takes the first mapping for the program. */
static void number_program(Writer *writer) {
    for (guint i = 0; i < writer->table->frames->len && !writer->libraries.items->len; i++) {
        const TableFrame *frame = TABLE_AT(writer->table->frames, TableFrame, i);
        if (frame->kind == FRAME_NATIVE && frame->library && *frame->library != '[' && !strstr(frame->library, ".so"))
            numbering_of(&writer->libraries, (intptr_t)frame->library);
    }
}

void export_pprof(GString *out, const StackTable *table) {
    Writer writer = {out, table, numbering_create(), numbering_create()};
    numbering_of(&writer.strings, (intptr_t)g_intern_string(""));
    g_autoptr(GPtrArray) totals = add_up(&writer);
    put_types(&writer);
    FOR_EACH (const Total, total, totals) put_sample(&writer, total);
    number_program(&writer);
    for (guint i = 0; i < table->frames->len; i++) put_frame(&writer, TABLE_AT(table->frames, TableFrame, i), i + 1);
    for (guint i = 0; i < writer.libraries.items->len; i++) put_mapping(&writer, i);
    if (table->is_sampled && table->samples->len)
        put_number(out, PROFILE_DURATION,
                   whole(TABLE_AT(table->samples, TableSample, table->samples->len - 1)->at_s * 1e9));
    for (guint i = 0; i < writer.strings.items->len; i++) {
        g_autofree char *valid = g_utf8_make_valid((const char *)g_array_index(writer.strings.items, intptr_t, i), -1);
        put_message(out, PROFILE_STRING, g_string_new(valid));
    }
    numbering_clear(&writer.strings);
    numbering_clear(&writer.libraries);
}
