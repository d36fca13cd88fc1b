#include "model/call_tree.h"

#include <string.h>

SCHEMA(call_node_schema, CallNode, FIELD(CallNode, depth), REQUIRED(CallNode, function), FIELD(CallNode, module),
       FIELD(CallNode, total), MAYBE(CallNode, before));

SCHEMA(call_tree_schema, CallTree, REQUIRED(CallTree, unit), LIST(CallTree, nodes, call_node_schema));

enum { MOST_TWIGS = 1 << 20 }; /* after that, what is new counts only in its caller */

typedef struct Twig Twig;
struct Twig {
    Twig *caller;
    CallName name;
    int64_t depth;
    double total, before;
    GSList *kept_callees;
};

struct CallTreeBuilder {
    Twig trunk;
    GHashTable *twigs; /* a set, by caller and function */
    GPtrArray *all;    /* the same, each after its caller */
    bool compares;
};

static guint twig_hash(const void *key) {
    const Twig *twig = key;
    return g_str_hash(twig->name.function) * 31 + g_direct_hash(twig->caller);
}

static gboolean twig_equal(const void *a, const void *b) {
    const Twig *one = a, *other = b;
    return one->caller == other->caller && g_str_equal(one->name.function, other->name.function);
}

CallTreeBuilder *call_tree_begin(void) {
    CallTreeBuilder *builder = g_new0(CallTreeBuilder, 1);
    builder->trunk.depth = -1;
    builder->twigs = g_hash_table_new(twig_hash, twig_equal);
    builder->all = g_ptr_array_new_with_free_func(g_free);
    return builder;
}

static Twig *callee_of(CallTreeBuilder *builder, Twig *caller, CallName name) {
    const Twig wanted = {.caller = caller, .name = name, .depth = caller->depth + 1};
    Twig *twig = g_hash_table_lookup(builder->twigs, &wanted);
    if (twig || builder->all->len == MOST_TWIGS) return twig;
    twig = g_memdup2(&wanted, sizeof wanted);
    g_hash_table_add(builder->twigs, twig);
    g_ptr_array_add(builder->all, twig);
    return twig;
}

void call_tree_add(CallTreeBuilder *builder, const CallName *frames, size_t depth, double amount) {
    Twig *twig = &builder->trunk;
    for (size_t i = 0; i < depth; i++) {
        if (!(twig = callee_of(builder, twig, frames[i]))) return;
        twig->total += amount;
    }
}

static int larger_twig_first(const void *a, const void *b) {
    const Twig *one = *(Twig *const *)a, *other = *(Twig *const *)b;
    return larger_first(fmax(one->total, one->before), fmax(other->total, other->before));
}

static int by_function(const void *a, const void *b) {
    return strcmp(((const Twig *)a)->name.function, ((const Twig *)b)->name.function);
}

static void list_callees(const CallTreeBuilder *builder, Twig *caller, GPtrArray *nodes) {
    caller->kept_callees = g_slist_sort(caller->kept_callees, by_function);
    for (const GSList *link = caller->kept_callees; link; link = link->next) {
        Twig *twig = link->data;
        CallNode *node = schema_append(nodes, &call_node_schema);
        *node = (CallNode){twig->depth, g_strdup(twig->name.function), g_strdup(twig->name.module), twig->total,
                           builder->compares ? twig->before : NAN};
        list_callees(builder, twig, nodes);
    }
}

CallTree *call_tree_finish(CallTreeBuilder *builder, const char *unit) {
    g_ptr_array_sort(builder->all, larger_twig_first); /* the sort is stable, so callers stay ahead of their callees */
    FOR_EACH (Twig, twig, builder->all)
        if (twig_index < CALL_TREE_MOST_NODES)
            twig->caller->kept_callees = g_slist_prepend(twig->caller->kept_callees, twig);
    CallTree *tree = schema_create(&call_tree_schema);
    tree->unit = g_strdup(unit);
    list_callees(builder, &builder->trunk, tree->nodes);
    FOR_EACH (Twig, twig, builder->all) g_slist_free(twig->kept_callees);
    g_slist_free(builder->trunk.kept_callees);
    g_hash_table_unref(builder->twigs);
    g_ptr_array_unref(builder->all);
    g_free(builder);
    return tree;
}

static void add_side(CallTreeBuilder *builder, const CallTree *tree, bool first) {
    Twig *twig = &builder->trunk;
    FOR_EACH (const CallNode, node, tree->nodes) {
        while (twig->caller && twig->depth >= node->depth) twig = twig->caller;
        if (!(twig = callee_of(builder, twig, (CallName){node->function, node->module}))) return;
        *(first ? &twig->before : &twig->total) += node->total;
    }
}

CallTree *call_tree_compare(const CallTree *before, const CallTree *after) {
    if (!before || !after || !g_str_equal(before->unit, after->unit)) return NULL;
    CallTreeBuilder *builder = call_tree_begin();
    builder->compares = true;
    add_side(builder, before, true);
    add_side(builder, after, false);
    return call_tree_finish(builder, after->unit);
}
