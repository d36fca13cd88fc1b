/* The Firefox Profiler's "processed" format, which unlike Gecko's own gives samples weights. The viewer upgrades old
 * versions, and in this one each thread has its own tables, each a set of columns. */
#include "render/export/export.h"

#include <string.h>

enum { PROCESSED_VERSION = 47, GECKO_VERSION = 27, RESOURCE_UNKNOWN = 0 };

/* The first must be grey: it is the default. After it they are in the order of FrameKind. */
static const char *const categories[][2] = {
    {"Other", "grey"}, {"Native", "yellow"}, {"Kernel", "orange"}, {"Script", "green"}, {"Waiting", "blue"}};

typedef struct {
    const StackTable *table;
    Numbering stacks, frames, functions, libraries, strings; /* a function goes by its first frame */
    GHashTable *first_frames;                                /* a function's name and library -> that frame */
} Tables;

static json_t *text_or_null(Tables *tables, const char *interned) {
    return interned ? json_integer(numbering_of(&tables->strings, (intptr_t)interned)) : json_null();
}

/* Takes a row, which is an object, and adds each of its values to the column of that name. */
static void add_row(json_t *columns, json_t *row) {
    const char *name;
    json_t *value;
    json_object_foreach (row, name, value) json_array_append(json_object_get(columns, name), value);
    json_integer_set(json_object_get(columns, "length"), json_integer_value(json_object_get(columns, "length")) + 1);
    json_decref(row);
}

static json_t *add_table(json_t *thread, const char *name, const char *column_names) {
    json_t *columns = json_pack("{s:i}", "length", 0);
    g_auto(GStrv) names = g_strsplit(column_names, " ", -1);
    for (char **column = names; *column; column++) json_object_set_new(columns, *column, json_array());
    json_object_set_new(thread, name, columns);
    return columns;
}

static const TableFrame *frame_at(const Tables *tables, const Numbering *numbering, guint index) {
    return TABLE_AT(tables->table->frames, TableFrame, g_array_index(numbering->items, intptr_t, index));
}

/* Its callers are numbered first, as the format demands. */
static int number_stack(Tables *tables, int32_t index) {
    const int32_t caller = TABLE_AT(tables->table->stacks, TableStack, index)->caller;
    if (caller != NO_CALLER && !g_hash_table_contains(tables->stacks.numbers, GINT_TO_POINTER(caller)))
        number_stack(tables, caller);
    return numbering_of(&tables->stacks, index);
}

static void add_samples(Tables *tables, json_t *thread, const GPtrArray *samples) {
    const StackTable *table = tables->table;
    json_t *columns = add_table(thread, "samples", "stack time weight");
    json_object_set_new(columns, "weightType", json_string(isnan(table->ns_each) ? "samples" : "tracing-ms"));
    FOR_EACH (const TableSample, sample, samples)
        add_row(columns,
                json_pack("{s:i,s:f,s:f}", "stack", number_stack(tables, sample->stack), "time", sample->at_s * 1e3,
                          "weight", isnan(table->ns_each) ? sample->weight : table_sample_ns(table, sample) * 1e-6));
}

static void add_stacks(Tables *tables, json_t *thread) {
    json_t *columns = add_table(thread, "stackTable", "frame prefix category subcategory");
    for (guint i = 0; i < tables->stacks.items->len; i++) {
        const TableStack *stack =
            TABLE_AT(tables->table->stacks, TableStack, g_array_index(tables->stacks.items, intptr_t, i));
        json_t *prefix =
            stack->caller == NO_CALLER ? json_null() : json_integer(numbering_of(&tables->stacks, stack->caller));
        add_row(columns,
                json_pack("{s:i,s:o,s:i,s:i}", "frame", numbering_of(&tables->frames, stack->frame), "prefix", prefix,
                          "category", 1 + TABLE_AT(tables->table->frames, TableFrame, stack->frame)->kind,
                          "subcategory", 0));
    }
}

static void add_frames(Tables *tables, json_t *thread) {
    json_t *columns = add_table(
        thread, "frameTable",
        "func line category subcategory address inlineDepth nativeSymbol innerWindowID implementation column");
    for (guint i = 0; i < tables->frames.items->len; i++) {
        const TableFrame *frame = frame_at(tables, &tables->frames, i);
        g_autofree char *key = g_strdup_printf("%p %p", frame->function, frame->library);
        if (!g_hash_table_contains(tables->first_frames, key))
            g_hash_table_insert(tables->first_frames, g_strdup(key),
                                (void *)g_array_index(tables->frames.items, intptr_t, i));
        const intptr_t first = (intptr_t)g_hash_table_lookup(tables->first_frames, key);
        /* A function has one file, so a line that was inlined from another cannot be given. */
        const bool has_line =
            frame->line > 0 && frame->file == TABLE_AT(tables->table->frames, TableFrame, first)->file;
        add_row(columns,
                json_pack("{s:i,s:o,s:i,s:i,s:i,s:i,s:n,s:i,s:n,s:n}", "func", numbering_of(&tables->functions, first),
                          "line", has_line ? json_integer(frame->line) : json_null(), "category", 1 + frame->kind,
                          "subcategory", 0, "address", -1, "inlineDepth", 0, "nativeSymbol", "innerWindowID", 0,
                          "implementation", "column"));
    }
}

static void add_functions(Tables *tables, json_t *thread) {
    json_t *columns =
        add_table(thread, "funcTable", "name isJS relevantForJS resource fileName lineNumber columnNumber");
    for (guint i = 0; i < tables->functions.items->len; i++) {
        const TableFrame *frame = frame_at(tables, &tables->functions, i);
        add_row(columns,
                json_pack("{s:o,s:b,s:b,s:i,s:o,s:n,s:n}", "name", text_or_null(tables, frame->function), "isJS",
                          frame->kind == FRAME_SOURCE, "relevantForJS", frame->kind == FRAME_WAIT, "resource",
                          frame->library
                              ? numbering_of(&tables->libraries, (intptr_t)g_intern_string(basename(frame->library)))
                              : -1,
                          "fileName", text_or_null(tables, frame->file), "lineNumber", "columnNumber"));
    }
    columns = add_table(thread, "resourceTable", "name type lib host");
    for (guint i = 0; i < tables->libraries.items->len; i++)
        add_row(columns,
                json_pack("{s:o,s:i,s:n,s:n}", "name",
                          text_or_null(tables, (const char *)g_array_index(tables->libraries.items, intptr_t, i)),
                          "type", RESOURCE_UNKNOWN, "lib", "host"));
}

static json_t *valid_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *describe_thread(const StackTable *table, const TableThread *thread) {
    const char *process = thread->name;
    for (guint i = 0; thread->tid != thread->pid && i < table->threads->len && process == thread->name; i++)
        if (TABLE_AT(table->threads, TableThread, i)->tid == thread->pid)
            process = TABLE_AT(table->threads, TableThread, i)->name;
    return json_pack("{s:o,s:o,s:o,s:i,s:b,s:s,s:i,s:n,s:i,s:n,s:[]}", "name", valid_text(thread->name), "processName",
                     valid_text(process), "pid", json_sprintf("%d", thread->pid), "tid", thread->tid, "isMainThread",
                     thread->tid == thread->pid, "processType", "default", "processStartupTime", 0,
                     "processShutdownTime", "registerTime", 0, "unregisterTime", "pausedRanges");
}

static json_t *thread_of(const StackTable *table, const GPtrArray *samples) {
    json_t *thread = describe_thread(table,
                                     TABLE_AT(table->threads, TableThread, ((TableSample *)samples->pdata[0])->thread)),
           *strings = json_array();
    g_autoptr(GHashTable) first_frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tables tables = {
        table,       numbering_create(), numbering_create(), numbering_create(), numbering_create(), numbering_create(),
        first_frames};
    add_samples(&tables, thread, samples);
    add_stacks(&tables, thread);
    add_frames(&tables, thread);
    add_functions(&tables, thread);
    add_table(thread, "markers", "data name startTime endTime phase category");
    add_table(thread, "nativeSymbols", "libIndex address name functionSize");
    for (guint i = 0; i < tables.strings.items->len; i++)
        json_array_append_new(strings, valid_text((const char *)g_array_index(tables.strings.items, intptr_t, i)));
    json_object_set_new(thread, "stringArray", strings);
    Numbering *const all[] = {&tables.stacks, &tables.frames, &tables.functions, &tables.libraries, &tables.strings};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) numbering_clear(all[i]);
    return thread;
}

/* The width that the viewer draws a sample with. */
static double interval_ms(const StackTable *table) {
    for (guint i = table->samples->len; table->is_sampled && !isnan(table->ns_each) && i-- > 0;)
        if (TABLE_AT(table->samples, TableSample, i)->measure == MEASURE_CPU)
            return table_sample_ns(table, TABLE_AT(table->samples, TableSample, i)) * 1e-6;
    return 1;
}

static json_t *meta_of(const StackTable *table) {
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++)
        json_array_append_new(list, json_pack("{s:s,s:s,s:[s]}", "name", categories[i][0], "color", categories[i][1],
                                              "subcategories", "Other"));
    return json_pack("{s:i,s:i,s:s,s:s,s:f,s:i,s:i,s:i,s:b,s:b,s:b,s:b,s:o,s:[]}", "preprocessedProfileVersion",
                     PROCESSED_VERSION, "version", GECKO_VERSION, "product", table->title, "importedFrom", "cpuwhy",
                     "interval", interval_ms(table), "startTime", 0, "processType", 0, "stackwalk", 1, "symbolicated",
                     true, "symbolicationNotSupported", true, "usesOnlyOneStackType", false,
                     "sourceCodeIsNotOnSearchfox", true, "categories", list, "markerSchema");
}

static int append_piece(const char *piece, size_t length, void *out) {
    g_string_append_len(out, piece, (gssize)length);
    return 0;
}

static void put_json(GString *out, json_t *value) {
    json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(value);
}

/* A thread at a time, since jansson's values take far more memory than their text. */
void export_firefox(GString *out, const StackTable *table) {
    put_json(g_string_append(out, "{\"libs\":[],\"meta\":"), meta_of(table));
    g_string_append(out, ",\"threads\":[");
    g_autoptr(GPtrArray) threads = export_samples_by_thread(table);
    FOR_EACH (const GPtrArray, samples, threads)
        put_json(g_string_append(out, samples_index ? ",\n" : "\n"), thread_of(table, samples));
    g_string_append(out, "]}\n");
}
