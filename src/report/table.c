#include "report/table.h"

enum { ROWS_WITH_TEXT = 200 };

/* The part of a row's key that the code gives. Texts are interned, so their addresses will do. */
typedef struct {
    const FoldedFunction *function;
    const char *library;
    const char *file;
    int64_t line;
    const char *inlined; /* into that function */
} CodeKey;

/* And the part that the sample gives. */
typedef struct {
    const PerfEvent *event;
    const char *command;
    int64_t process, thread, cpu;
} SampleKey;

typedef struct {
    CodeKey code;
    SampleKey sample;

    Weight own, below;
    const FoldedCode *hottest; /* of its code */
    int64_t hottest_period;
    const FoldedThread *thread;
    const FoldedStack *counted; /* the last stack that added to `below`: a recursive one counts once */
    guint order;
} Row;

#define ROW_KEY_BYTES offsetof(Row, own)

typedef struct {
    const RowsRequest *request;
    GHashTable *rows;
    GPtrArray *by_event; /* an array of Row, or NULL for an event that is not wanted */
    Recording *recording;
} Tabulation;

static guint row_hash(const void *row) {
    return hash_of_words(row, ROW_KEY_BYTES);
}

static gboolean row_equal(const void *a, const void *b) {
    return memcmp(a, b, ROW_KEY_BYTES) == 0;
}

static bool has_key(const RowsRequest *request, OverviewKey key) {
    return request->keys >> key & 1;
}

/* How many functions are inlined at an address and get rows. */
static guint inlined_at(const RowsRequest *request, const FoldedCode *code) {
    const bool wanted = request->with_inlines && has_key(request, BY_FUNCTION) && code->address.module;
    return wanted ? module_frames(code->address.module, code->address.offset)->len - 1 : 0;
}

/* `level` counts inlined functions from the innermost. Code without lines goes by its function. */
static CodeKey code_key(const RowsRequest *request, const FoldedCode *code, guint level) {
    const CodeAddress address = code->address;
    const SourceFrame *frame =
        has_key(request, BY_LINE) && address.module ? module_line(address.module, address.offset) : NULL;
    CodeKey key = {.library = has_key(request, BY_LIBRARY) ? code->function->library : NULL};
    if (frame && frame->file) key.file = frame->file, key.line = frame->line;
    if (has_key(request, BY_FUNCTION) || (has_key(request, BY_LINE) && !key.file)) key.function = code->function;
    if (level < inlined_at(request, code))
        key.inlined =
            g_intern_string(g_array_index(module_frames(address.module, address.offset), SourceFrame, level).function);
    return key;
}

static SampleKey sample_key(const RowsRequest *request, const FoldedStack *stack) {
    return (SampleKey){.event = stack->event,
                       .command = has_key(request, BY_COMMAND) ? stack->command : NULL,
                       .process = stack->thread ? stack->thread->pid : UNKNOWN,
                       .thread = stack->thread && has_key(request, BY_THREAD) ? stack->thread->tid : UNKNOWN,
                       .cpu = stack->cpu};
}

/* Each address remembers its last row, which is most often the one wanted again. */
static Row *row_of(Tabulation *tabulation, const FoldedStack *stack, const SampleKey *sample, FoldedCode *code,
                   guint level) {
    Row *row = level ? NULL : code->note;
    if (row && memcmp(&row->sample, sample, sizeof *sample) == 0) return row;
    GPtrArray *rows = tabulation->by_event->pdata[stack->event->index];
    const Row wanted = {.code = row ? row->code : code_key(tabulation->request, code, level),
                        .sample = *sample,
                        .hottest = code,
                        .thread = stack->thread,
                        .order = rows->len};
    row = g_hash_table_lookup(tabulation->rows, &wanted);
    if (!row) {
        g_hash_table_add(tabulation->rows, row = g_memdup2(&wanted, sizeof wanted));
        g_ptr_array_add(rows, row);
        recording_spend(tabulation->recording, sizeof wanted);
    }
    if (!level) code->note = row;
    return row;
}

static void add_to_rows(Tabulation *tabulation, const FoldedStack *stack) {
    const SampleKey sample = sample_key(tabulation->request, stack);
    Row *own = row_of(tabulation, stack, &sample, stack->code, 0);
    weight_add(&own->own, stack->weight);
    if (stack->weight.period > own->hottest_period)
        own->hottest = stack->code, own->hottest_period = stack->weight.period;
    if (stack->thread && stack->thread->tid == stack->thread->pid) own->thread = stack->thread;
    for (size_t i = 0; tabulation->request->with_children && i < folded_depth(stack); i++)
        for (guint level = 0; level <= inlined_at(tabulation->request, folded_frame(stack, i)); level++) {
            Row *row = row_of(tabulation, stack, &sample, folded_frame(stack, i), level);
            if (row->counted != stack) weight_add(&row->below, stack->weight);
            row->counted = stack;
        }
}

static int heavier_first(const void *a, const void *b, void *children_first) {
    const Row *one = *(Row *const *)a, *other = *(Row *const *)b;
    const int by_own = larger_first(one->own.period, other->own.period);
    const int by_children = larger_first(one->below.period, other->below.period);
    return (children_first ? by_children ?: by_own : by_own ?: by_children) ?: larger_first(other->order, one->order);
}

static void name_line(OverviewRow *named, const Row *row, bool with_text) {
    const CodeAddress address = row->hottest->address;
    const char *inlined = module_line(address.module, address.offset)->function;
    const bool is_inlined = inlined && g_strcmp0(inlined, row->hottest->function->symbol.name) != 0;
    if (!named->function) named->function = g_strdup(is_inlined ? inlined : row->hottest->function->label);
    named->file = g_strdup(row->code.file);
    named->line = row->code.line;
    if (!with_text) return;
    Place *place = place_of_line(address);
    named->text = g_steal_pointer(&place->text);
    schema_destroy(&place_schema, place);
}

static void add_named_row(OverviewTable *table, const Row *row, bool with_children) {
    OverviewRow *named = schema_append(table->rows, &overview_row_schema);
    const FoldedFunction *function = row->code.function;
    named->function = row->code.inlined ? g_strdup_printf("%s (inlined in %s)", row->code.inlined, function->label)
                      : function        ? g_strdup(function->label)
                                        : NULL;
    named->library = g_strdup(function || row->code.file ? row->hottest->function->library : row->code.library);
    if (row->code.file) name_line(named, row, table->rows->len <= ROWS_WITH_TEXT);
    named->command = g_strdup(row->sample.command ?: row->thread ? row->thread->name : NULL);
    named->process = row->sample.process;
    named->thread = row->sample.thread;
    named->cpu = row->sample.cpu;
    named->samples = row->own.samples;
    named->period = row->own.period;
    if (with_children) named->children_period = row->below.period;
}

static void fill_table(OverviewTable *table, const FoldedEvent *event, GPtrArray *rows, const RowsRequest *request,
                       guint most_rows) {
    table->samples = event->weight.samples;
    table->period = event->weight.period;
    table->row_count = rows->len;
    g_ptr_array_sort_with_data(rows, heavier_first, GINT_TO_POINTER(request->children_first));
    for (guint i = 0; i < MIN(rows->len, most_rows); i++)
        add_named_row(table, rows->pdata[i], request->with_children && event->has_stacks);
}

bool fold_tabulate(Fold *fold, const GPtrArray *events, const RowsRequest *request, GPtrArray *tables, GError **error) {
    g_autoptr(GHashTable) rows = g_hash_table_new_full(row_hash, row_equal, g_free, NULL);
    g_autoptr(GPtrArray) by_event = g_ptr_array_new(),
                         wanted = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_set_size(by_event, recording_file(fold->recording)->events->len);
    FOR_EACH (const PerfEvent, event, events)
        g_ptr_array_add(wanted, by_event->pdata[event->index] = g_ptr_array_new());
    Tabulation tabulation = {request, rows, by_event, fold->recording};
    FOR_EACH (const FoldedStack, stack, fold->stacks) {
        if (by_event->pdata[stack->event->index]) add_to_rows(&tabulation, stack);
        if (!recording_is_within_limit(fold->recording, error)) return false;
    }
    fold_clear_notes(fold);
    FOR_EACH (const PerfEvent, event, events) {
        OverviewTable *table = schema_append(tables, &overview_table_schema);
        table->event = g_strdup(event->name);
        table->period_is_ns = perf_event_is_clock(event) || perf_event_is_off_cpu(event);
        fill_table(table, fold_event(fold, event), wanted->pdata[event_index], request,
                   request->most_rows / events->len + 1);
        const double filtered = request->of_all ? recording_filtered_period(fold->recording, event) : 0;
        table->period += (int64_t)fmin(filtered, (double)(JSON_MAX_INTEGER - table->period));
    }
    return true;
}
