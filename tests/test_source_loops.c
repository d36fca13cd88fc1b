#include "symbols/source_loops.h"

static void assert_invariant(const char *source, int line, const char *function, const char *expected) {
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    g_autofree char *call = invariant_call(lines, enclosing_loop(lines, line), line, function);
    g_assert_cmpstr(call, ==, expected);
}

static void test_the_same_call_for_each_item(void) {
    assert_invariant("for row in rows:\n  out.append(row / total(table))", 2, "total", "total(table)");
    assert_invariant("shares = [v / sum(values) for v in values]", 1, "sum", "sum(values)");
    assert_invariant("for (int i = 0; i < m; i++)\n  out[i] = in[i] - mean(all, n);", 2, "mean", "mean(all, n)");
}

static void test_calls_that_may_differ(void) {
    assert_invariant("for row in rows:\n  out.append(total(row))", 2, "total", NULL);
    assert_invariant("for row in rows:\n  table.add(row)\n  x = total(table)", 3, "total", NULL);
    assert_invariant("for step in steps:\n  advance(world)\n  show(step)", 2, "advance", NULL);
    assert_invariant("for (int r = 0; r < 9; r++)\n  all += kernel(data, n);", 2, "kernel", NULL);
    assert_invariant("for row in rows:\n  x = row.total(table)", 2, "total", NULL);
}

static void test_definitions_of_definitions(void) {
    g_auto(GStrv) lines = g_strsplit("PART = 'a+'\nother = 1\nWHOLE = compile(PART)\nWHOLE.match(line)", "\n", -1);
    g_autoptr(GPtrArray) definitions = g_ptr_array_new_with_free_func(g_free);
    add_definitions(lines, lines[3], definitions);
    g_assert_cmpuint(definitions->len, ==, 2);
    g_assert_cmpstr(definitions->pdata[1], ==, "PART = 'a+'");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/source-loops/the-same-call-for-each-item", test_the_same_call_for_each_item);
    g_test_add_func("/source-loops/calls-that-may-differ", test_calls_that_may_differ);
    g_test_add_func("/source-loops/definitions-of-definitions", test_definitions_of_definitions);
    return g_test_run();
}
