/* Addresses can be named only after the walk, so until then stacks are kept as a tree of them. */
#include "report/recorded_stacks.h"

#include "formats/perf_data/wait_note.h"
#include "report/fold.h"

enum { BYTES_A_NODE = 192, UNNAMED = -2 };

typedef struct Node {
    struct Node *caller;
    CodeAddress code;
    const char *wait; /* interned; in place of code, for the leaf that says what was waited for */
    int32_t stack;    /* once it has been named */
} Node;

#define NODE_KEY_BYTES offsetof(Node, stack)

typedef struct {
    const PerfEvent *event;
    Node *leaf;
    int32_t thread;
    uint64_t time, period;
} Taken;

typedef struct {
    Recording *recording;
    const StackChoices *choices;
    Fold *fold;
    StackTable *table;
    GHashTable *nodes, *thread_numbers;
    GArray *taken;
} Collector;

static guint node_hash(const void *node) {
    return hash_of_words(node, NODE_KEY_BYTES);
}

static gboolean node_equal(const void *a, const void *b) {
    return memcmp(a, b, NODE_KEY_BYTES) == 0;
}

static Node *node_below(Collector *collector, Node *caller, CodeAddress code, const char *wait) {
    const Node wanted = {caller, code.module ? code : (CodeAddress){0}, wait, UNNAMED};
    Node *node = g_hash_table_lookup(collector->nodes, &wanted);
    if (node) return node;
    g_hash_table_add(collector->nodes, node = g_memdup2(&wanted, sizeof wanted));
    recording_spend(collector->recording, BYTES_A_NODE);
    return node;
}

static int32_t thread_number(Collector *collector, const Thread *thread) {
    GArray *threads = collector->table->threads;
    void *key = GINT_TO_POINTER(thread->tid), *number = GUINT_TO_POINTER(threads->len);
    if (!g_hash_table_lookup_extended(collector->thread_numbers, key, NULL, &number)) {
        g_hash_table_insert(collector->thread_numbers, key, number = GUINT_TO_POINTER(threads->len));
        g_array_append_vals(threads, &(TableThread){thread->process->pid, thread->tid, ""}, 1);
    }
    TableThread *known = TABLE_AT(threads, TableThread, GPOINTER_TO_UINT(number));
    if (strcmp(known->name, thread->name) != 0) known->name = recording_intern(collector->recording, thread->name);
    return GPOINTER_TO_INT(number);
}

static const char *name_of_wait(const RecordedSample *sample) {
    WaitNote *note = wait_note_read(sample->record->sample.raw);
    g_autofree char *name =
        note ? g_strdup_printf("[waiting: %s]", wait_kind_names[note->kind]) : g_strdup("[waiting]");
    if (note) schema_destroy(&wait_note_schema, note);
    return g_intern_string(name);
}

static void take_sample(void *state, const RecordedSample *sample) {
    Collector *collector = state;
    if (!sample->period) return;
    size_t depth;
    const CodeAddress *frames = recording_stack(collector->recording, sample, &depth);
    Node *leaf = NULL;
    while (depth--) leaf = node_below(collector, leaf, frames[depth], NULL);
    if (perf_event_is_off_cpu(sample->event))
        leaf = node_below(collector, leaf, (CodeAddress){0}, name_of_wait(sample));
    const Taken taken = {sample->event, leaf, thread_number(collector, sample->thread), sample->record->time,
                         MIN(sample->period, (uint64_t)JSON_MAX_INTEGER)};
    g_array_append_val(collector->taken, taken);
    recording_spend(collector->recording, sizeof taken + sizeof(TableSample));
}

static TableFrame frame_at(const Collector *collector, TableFrame frame, const SourceFrame *source) {
    frame.file = source->file;
    frame.line = collector->choices->no_lines || !source->file ? 0 : source->line;
    return frame;
}

static int32_t push_code(const Collector *collector, int32_t stack, CodeAddress code) {
    const FoldedCode *folded = g_hash_table_lookup(collector->fold->codes, &(FoldedCode){code});
    Module *module = code.module;
    if (!module || !folded) return stack_table_push(collector->table, stack, (TableFrame){0});
    const FrameKind kind = module_is_kernel(module)   ? FRAME_KERNEL
                           : module_is_source(module) ? FRAME_SOURCE
                                                      : FRAME_NATIVE;
    TableFrame frame = {folded->function->label, module_path(module), .kind = kind};
    const GArray *sources = module_frames(module, code.offset);
    if (!collector->choices->inlines && !collector->choices->no_lines)
        return stack_table_push(collector->table, stack, frame_at(collector, frame, module_line(module, code.offset)));
    for (guint i = sources->len; i-- > (collector->choices->inlines ? 0 : sources->len - 1);) {
        const SourceFrame *source = &g_array_index(sources, SourceFrame, i);
        if (i + 1 < sources->len) frame.function = source->function;
        stack = stack_table_push(collector->table, stack, frame_at(collector, frame, source));
    }
    return stack;
}

static int32_t stack_of(const Collector *collector, Node *node) {
    if (!node) return NO_CALLER;
    if (node->stack != UNNAMED) return node->stack;
    const int32_t caller = stack_of(collector, node->caller);
    if (node->wait)
        return node->stack = stack_table_push(collector->table, caller, (TableFrame){node->wait, .kind = FRAME_WAIT});
    return node->stack = push_code(collector, caller, node->code);
}

static const PerfEvent *main_event(const Collector *collector, GError **error) {
    const char *wanted = collector->choices->event;
    const PerfEvent *best = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const PerfEvent, event, recording_file(collector->recording)->events) {
        if (!fold_event(collector->fold, event)->weight.period) continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "; it has samples of ", event->name);
        if ((!wanted || perf_event_is_named(event, wanted)) &&
            (!best || perf_event_rank(event) > perf_event_rank(best)))
            best = event;
    }
    if (!best)
        fail(error, "%s has no samples%s%s%s", recording_label(collector->recording), wanted ? " of " : "",
             wanted ?: "", names->str);
    return best;
}

/* At a set frequency the kernel makes each sample of cycles take about the same time, but for a first burst. */
static void set_unit(const Collector *collector, const PerfEvent *event) {
    if (perf_event_is_clock(event) || perf_event_is_off_cpu(event)) return;
    const FoldedEvent *folded = fold_event(collector->fold, event);
    const bool is_time = perf_event_counts_cycles(event) && event->attr.freq && event->attr.sample_freq;
    collector->table->event = g_strdup(event->name);
    collector->table->ns_each =
        is_time ? 1e9 * (double)folded->weight.period / folded->squared_periods / (double)event->attr.sample_freq : NAN;
}

static void add_samples(const Collector *collector, const PerfEvent *chosen) {
    const RecordingTotals totals = recording_totals(collector->recording);
    const bool with_waits =
        perf_event_is_off_cpu(chosen) || (!collector->choices->event && !isnan(collector->table->ns_each));
    for (guint i = 0; i < collector->taken->len; i++) {
        const Taken *taken = &g_array_index(collector->taken, Taken, i);
        const bool is_wait = perf_event_is_off_cpu(taken->event);
        if (is_wait ? !with_waits : !perf_events_are_twins(chosen, taken->event)) continue;
        const uint64_t time = CLAMP(taken->time, totals.first_ns, totals.last_ns) - totals.first_ns;
        const TableSample sample = {taken->thread, stack_of(collector, taken->leaf),
                                    is_wait ? MEASURE_WAIT : MEASURE_CPU,
                                    totals.first_ns ? (double)time * 1e-9 : i * 1e-3, (double)taken->period};
        g_array_append_val(collector->table->samples, sample);
    }
}

StackTable *recorded_stacks(Recording *recording, const StackChoices *choices, GError **error) {
    static const RecordingVisitor visitor = {.sample = take_sample};
    g_autoptr(StackTable) table = stack_table_create(recording_label(recording));
    g_autoptr(Fold) fold = fold_create(recording, 0, true);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(node_hash, node_equal, g_free, NULL),
                          threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(Taken));
    Collector collector = {recording, choices, fold, table, nodes, threads, taken};
    if (!recording_walk(recording, (RecordingVisit[]){{&fold_visitor, fold}, {&visitor, &collector}}, 2, error))
        return NULL;
    const PerfEvent *chosen = main_event(&collector, error);
    if (!chosen) return NULL;
    fold_name_functions(fold);
    set_unit(&collector, chosen);
    add_samples(&collector, chosen);
    table->is_sampled = true;
    return g_steal_pointer(&table);
}
