#include "report/stack_table.h"

#include <string.h>

#define ROUNDING 1e-5 /* of a node's total: a document keeps six digits */

static guint frame_hash(const void *key) {
    const TableFrame *frame = key;
    return g_direct_hash(frame->function) * 31 + frame->line;
}

static gboolean frame_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(TableFrame)) == 0;
}

static guint stack_hash(const void *key) {
    const TableStack *stack = key;
    return (guint)stack->caller * 65599 + (guint)stack->frame;
}

static gboolean stack_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(TableStack)) == 0;
}

StackTable *stack_table_create(const char *title) {
    const StackTable table = {.title = g_utf8_make_valid(title, -1),
                              .ns_each = 1,
                              .frames = g_array_new(false, false, sizeof(TableFrame)),
                              .stacks = g_array_new(false, false, sizeof(TableStack)),
                              .threads = g_array_new(false, false, sizeof(TableThread)),
                              .samples = g_array_new(false, false, sizeof(TableSample)),
                              .frame_numbers = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL),
                              .stack_numbers = g_hash_table_new_full(stack_hash, stack_equal, g_free, NULL)};
    return g_memdup2(&table, sizeof table);
}

void stack_table_destroy(StackTable *table) {
    GArray *const arrays[] = {table->frames, table->stacks, table->threads, table->samples};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
    g_hash_table_unref(table->frame_numbers);
    g_hash_table_unref(table->stack_numbers);
    g_free(table->title);
    g_free(table->event);
    g_free(table);
}

static int32_t number_of(GHashTable *numbers, GArray *items, const void *item) {
    void *number;
    if (g_hash_table_lookup_extended(numbers, item, NULL, &number)) return GPOINTER_TO_INT(number);
    g_hash_table_insert(numbers, g_memdup2(item, g_array_get_element_size(items)), GUINT_TO_POINTER(items->len));
    return (int32_t)g_array_append_vals(items, item, 1)->len - 1;
}

int32_t stack_table_push(StackTable *table, int32_t caller, TableFrame frame) {
    frame.function = g_intern_string(frame.function ?: "[unknown]");
    frame.library = g_intern_string(frame.library);
    frame.file = g_intern_string(frame.file);
    const TableStack stack = {caller, number_of(table->frame_numbers, table->frames, &frame)};
    return number_of(table->stack_numbers, table->stacks, &stack);
}

static FrameKind kind_of(const CallNode *node) {
    const char *module = node->module ?: "";
    if (g_str_equal(module, "waiting")) return FRAME_WAIT;
    return g_str_equal(module, "kernel") || g_str_has_prefix(module, "[kernel") ? FRAME_KERNEL : FRAME_NATIVE;
}

/* What a node holds beyond its callees, which follow it. */
static double own_amount(const GPtrArray *nodes, guint index) {
    const CallNode *node = nodes->pdata[index], *below;
    double own = node->total;
    while (++index < MIN(nodes->len, CALL_TREE_MOST_NODES) && (below = nodes->pdata[index])->depth > node->depth)
        if (below->depth == node->depth + 1) own -= below->total;
    return own > ROUNDING * node->total ? own : 0;
}

StackTable *stack_table_of_run(const Run *run, const char *title) {
    StackTable *table = stack_table_create(title);
    const bool timed = g_strcmp0(run->call_tree->unit, "s") == 0;
    if (!timed) table->event = g_strdup(run->call_tree->unit ?: "events"), table->ns_each = NAN;
    g_array_append_vals(table->threads, &(TableThread){0, 0, "all threads"}, 1);
    int32_t path[CALL_TREE_MOST_NODES];
    int64_t depth = -1;
    double at_s = 0;
    FOR_EACH (const CallNode, node, run->call_tree->nodes) {
        if (node_index == CALL_TREE_MOST_NODES) break;
        depth = CLAMP(node->depth, 0, depth + 1);
        const FrameKind kind = kind_of(node);
        const TableFrame frame = {node->function, kind == FRAME_WAIT ? NULL : node->module, .kind = kind};
        path[depth] = stack_table_push(table, depth ? path[depth - 1] : NO_CALLER, frame);
        const double own = own_amount(run->call_tree->nodes, node_index);
        const TableSample sample = {0, path[depth], timed && kind == FRAME_WAIT ? MEASURE_WAIT : MEASURE_CPU, at_s,
                                    round(fmin(timed ? own * 1e9 : own, JSON_MAX_INTEGER))};
        if (sample.weight > 0) g_array_append_val(table->samples, sample), at_s += timed ? sample.weight * 1e-9 : 1e-3;
    }
    return table;
}
