/* Merging stacks into a tree. */
#include "model/call_tree.h"

static GStringChunk *kept_names;

static void add(CallTreeBuilder *builder, const char *stack, double amount) {
    g_auto(GStrv) names = g_strsplit(stack, ";", -1);
    CallName frames[8];
    size_t depth = 0;
    for (; names[depth]; depth++) frames[depth] = (CallName){g_string_chunk_insert(kept_names, names[depth])};
    call_tree_add(builder, frames, depth, amount);
}

static void assert_outline(const CallTree *tree, const char *wanted) {
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const CallNode, node, tree->nodes) {
        g_string_append_printf(text, " %d:%s=%g", (int)node->depth, node->function, node->total);
        if (!isnan(node->before)) g_string_append_printf(text, "/%g", node->before);
    }
    g_assert_cmpstr(text->str + 1, ==, wanted);
}

static void test_merging_and_comparing(void) {
    CallTreeBuilder *first = call_tree_begin(), *second = call_tree_begin();
    add(first, "main;sort;swap", 1);
    add(first, "main;read", 2);
    add(first, "main;sort", 4);
    add(second, "main;write;swap", 3);
    CallTree *before = call_tree_finish(first, "s"), *after = call_tree_finish(second, "s");
    assert_outline(before, "0:main=7 1:read=2 1:sort=5 2:swap=1");
    CallTree *both = call_tree_compare(before, after);
    assert_outline(both, "0:main=3/7 1:read=0/2 1:sort=0/5 2:swap=0/1 1:write=3/0 2:swap=3/0");
    schema_destroy(&call_tree_schema, both);
    schema_destroy(&call_tree_schema, before);
    schema_destroy(&call_tree_schema, after);
}

static void test_the_largest_are_kept(void) {
    CallTreeBuilder *builder = call_tree_begin();
    for (int i = 0; i <= 2 * CALL_TREE_MOST_NODES; i++) {
        g_autofree char *stack = g_strdup_printf("main;f%d", i);
        add(builder, stack, i % 2 ? 3 : 1);
    }
    CallTree *tree = call_tree_finish(builder, "s");
    g_assert_cmpuint(tree->nodes->len, ==, CALL_TREE_MOST_NODES);
    FOR_EACH (const CallNode, node, tree->nodes)
        g_assert_cmpfloat(node->total, ==, node->depth ? 3 : 4 * CALL_TREE_MOST_NODES + 1);
    schema_destroy(&call_tree_schema, tree);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    kept_names = g_string_chunk_new(4096);
    g_test_add_func("/call-tree/merging-and-comparing", test_merging_and_comparing);
    g_test_add_func("/call-tree/the-largest-are-kept", test_the_largest_are_kept);
    return g_test_run();
}
