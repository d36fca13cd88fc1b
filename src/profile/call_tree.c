/* The aggregator's stacks, merged into a call tree. */
#include "profile/call_tree.h"

#include "profile/activity_time.h"
#include "profile/stack_time.h"
#include "symbols/tail_calls.h"

enum { MOST_INLINED = 8 }; /* frames kept of each address */

typedef struct {
    CallTreeBuilder *builder;
    GHashTable *names; /* a GArray of CallName, outermost first, by CodeAddress */
    GStringChunk *texts;
    GArray *frames; /* CallName: the stack at hand */
} Merger;

/* The runtime's debug information is large and seldom there, so only the user's own code shows what was inlined. */
static GArray *name_code(Merger *merger, CodeAddress code) {
    GArray *names = g_array_new(false, false, sizeof(CallName));
    Symbol function = {0};
    if (code.module) module_function(code.module, code.offset, &function);
    g_autofree char *module = code.module ? g_path_get_basename(module_path(code.module)) : NULL;
    g_autofree char *unnamed = g_strdup_printf(module && *module == '[' ? "%s" : "[%s]", module ?: "unknown");
    CallName name = {function.name ?: g_string_chunk_insert_const(merger->texts, unnamed),
                     module ? g_string_chunk_insert_const(merger->texts, module) : NULL};
    g_array_append_val(names, name);
    if (!code.module || module_is_runtime(code.module)) return names;
    const GArray *inlined = module_frames(code.module, code.offset);
    for (guint i = inlined->len - 1; i-- > 0 && names->len < MOST_INLINED;) {
        name.function = g_array_index(inlined, SourceFrame, i).function;
        if (name.function) g_array_append_val(names, name);
    }
    return names;
}

static void push_code(Merger *merger, CodeAddress code) {
    GArray *names = g_hash_table_lookup(merger->names, &code);
    if (!names) g_hash_table_insert(merger->names, g_memdup2(&code, sizeof code), names = name_code(merger, code));
    g_array_append_vals(merger->frames, names->data, names->len);
}

static void push_stack(Merger *merger, const Stack *stack) {
    if (stack->depth == KEPT_DEPTH) g_array_append_vals(merger->frames, &(CallName){"[deep stacks, cut short]"}, 1);
    g_autoptr(GArray) frames = frames_with_tail_calls(stack->frames, stack->depth);
    for (guint i = frames->len; i-- > 0;) push_code(merger, g_array_index(frames, CodeAddress, i));
}

static void add_stack(Merger *merger, const Stack *stack, const CallName *leaf, double seconds) {
    if (!(seconds > 0)) return;
    g_array_set_size(merger->frames, 0);
    if (stack) push_stack(merger, stack);
    if (leaf) g_array_append_val(merger->frames, *leaf);
    call_tree_add(merger->builder, (const CallName *)merger->frames->data, merger->frames->len, seconds);
}

static CallName leaf_for(Merger *merger, const Activity *activity, const Scales *scales) {
    const char *where = activity_is_in_kernel(activity) ? "kernel" : "waiting";
    const char *what = activity->kind == ACTIVITY_FAULTING ? "page faults" : activity->name ?: activity_names[activity->kind];
    g_autofree char *name =
        g_strdup_printf("[%s: %s%s]", where, what, activity_is_estimated(activity, scales) ? ", estimated" : "");
    return (CallName){g_string_chunk_insert_const(merger->texts, name), where};
}

static void add_all(Merger *merger, const Aggregator *aggregator, const Scales *scales) {
    g_autoptr(GArray) times = stack_times(aggregator, scales);
    for (guint i = 0; i < times->len; i++) {
        const StackTime *time = &g_array_index(times, StackTime, i);
        const CallName leaf =
            time->activity ? leaf_for(merger, time->activity, scales) : (CallName){"[too brief to sample]"};
        add_stack(merger, time->stack, time->activity || time->brief ? &leaf : NULL, time->seconds);
    }
}

CallTree *summarise_calls(Aggregator *aggregator, const Scales *scales) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(code_hash, code_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(SMALL_PAGE_BYTES);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(CallName));
    Merger merger = {call_tree_begin(), names, texts, frames};
    add_all(&merger, aggregator, scales);
    return call_tree_finish(merger.builder, "s");
}
