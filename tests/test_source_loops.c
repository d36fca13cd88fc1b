/* Finding the loops around a line of source, and telling what they do. In each source, @ marks the line. */
#include "diagnose/run/loop_shape.h"
#include "symbols/source_constants.h"
#include "symbols/source_loops.h"

#include <string.h>

static char **split_marked(const char *source, const char *newline, int *marked) {
    g_autoptr(GString) text = g_string_new(source);
    *marked = 1;
    for (const char *at = source; *at != '@'; at++) *marked += *at == '\n';
    g_string_replace(text, "@", "", 1);
    g_string_replace(text, "\n", newline, 0);
    return g_strsplit(text->str, "\n", -1);
}

static const struct {
    const char *source;
    int inner, outer;
} nests[] = {
    {"def f(rows):\n    for a in rows:\n        while b:\n            if c:\n                @g()\n", 3, 2},
    {"for a in rows:\n    def f():\n        @g()\n", 0, 0},
    {"for a in rows:\n    f()\n@g()\n", 0, 0},
    {"while True:\n    @found = [b for b in rows if b == a]\n", 2, 1},
    {"if a:\n    @print('wait for it')  # for ever\n", 0, 0},
    {"for a in rows:\n# a note\n\n    @g()\n", 1, 0},
    {"void f(void)\n{\n\tfor (;;)\n\t{\n#ifdef X\n\t\tdo {\n\t\t\t@g();\n", 6, 3},
    {"void f(void) {\n    for (;;) {\n    }\n    if (before) { // while it lasts\n        @format();\n", 0, 0},
    {"func f() {\nouter:\n\tfor _, a := range rows {\n\t\tfor {\n\t\t\t@g()\n", 4, 3},
    {"fn f() {\n    loop {\n        @rows.iter().position(|b| *b == a);\n", 3, 2},
    {"rows.forEach(a => {\n  for (const b of rows) {\n    @g();\n", 2, 1},
    {"class A {\n  void f() {\n    for (Row a : rows)\n      @g();\n", 3, 0},
    {"until false; do\n  while read -r a; do\n    @g \"${#a}\"\n", 2, 1},
    {"for (;;) { /* \xff\xfe */\n    @g(\"\xe9\x01\");\n", 1, 0},
};

static void test_nests(void) {
    const char *const newlines[] = {"\n", "\r\n"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(nests); i++) {
        int line;
        g_auto(GStrv) lines = split_marked(nests[i / 2].source, newlines[i % 2], &line);
        const int inner = enclosing_loop(lines, line);
        g_test_message("nest %zu", i / 2);
        g_assert_cmpint(inner, ==, nests[i / 2].inner);
        g_assert_cmpint(outer_loop(lines, inner), ==, nests[i / 2].outer);
    }
}

static void test_lines_that_do_not_exist(void) {
    char *const lines[] = {"for (;;)", "    f();", NULL};
    const int numbers[] = {-1, 0, 3, 1000, G_MAXINT};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autofree char *code = code_on_line(lines, numbers[i]), *body = loop_body(lines, numbers[i]);
        g_assert_cmpint(enclosing_loop(lines, numbers[i]), ==, 0);
        g_assert_cmpstr(code, ==, "");
        g_assert_cmpstr(body, ==, "");
    }
}

static void test_comments(void) {
    char *const cases[][2] = {{"\tf(); // why\r", "f();"},
                              {"f() /* why */", "f()"},
                              {"a = b  # why", "a = b"},
                              {"half = n // 2", "half = n // 2"},
                              {"f(\"a # b\")", "f(\"a # b\")"},
                              {"f('\\' # a')  # why", "f('\\' # a')"},
                              {" // why", ""},
                              {"f(\"\xe9\")", "f(\"\xef\xbf\xbd\")"},
                              {"f(\"a\\", "f(\"a\\"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *code = code_on_line((char *[]){cases[i][0], NULL}, 1);
        g_assert_cmpstr(code, ==, cases[i][1]);
    }
}

static void test_a_minified_line_is_cut(void) {
    g_autofree char *line = g_strnfill(1 << 20, 'x'), *code = code_on_line((char *[]){line, NULL}, 1);
    g_assert_cmpuint(strlen(code), ==, 240);
}

static void test_body(void) {
    g_auto(GStrv) lines =
        g_strsplit("for (;;)\r\n{\r\n\tif (a) { // why\r\n\t\tb();\r\n\t}\r\n\r\n\tc();\r\n}\r\nd();", "\n", -1);
    g_autofree char *body = loop_body(lines, 1);
    g_assert_cmpstr(body, ==, "if (a) {\nb();\nc();");
}

static void test_definitions(void) {
    char *const lines[] = {
        "NAME = compile('a+')  # why", "SURNAME = 1", "if NAME == row:", "row := \"\xff\"", "quoted = 2", NULL};
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    add_definitions(lines, "(*[ \xff", found);
    add_definitions(lines, "NAME.match(row, 'quoted')", found);
    g_assert_cmpuint(found->len, ==, 2);
    g_assert_cmpstr(found->pdata[0], ==, "NAME = compile('a+')");
}

static char *words_for(LoopShape shape) {
    return g_strchomp(g_strconcat(shape.small ? "small " : "", shape.seeks ? "seeks " : "",
                                  shape.orders ? "orders " : "", shape.shifts ? "shifts " : "",
                                  shape.walks ? "walks " : "", shape.whole ? "whole " : "",
                                  shape.triangular ? "triangular " : "", shape.hashed ? "hashed " : "", NULL));
}

static char *shape_of(const char *source) {
    int line;
    g_auto(GStrv) lines = split_marked(source, "\r\n", &line);
    const int header = enclosing_loop(lines, line), outer = outer_loop(lines, header);
    SourceLoop *loop = schema_create(&source_loop_schema);
    loop->header = code_on_line(lines, header);
    loop->body = loop_body(lines, header);
    if (outer) g_ptr_array_add(loop->outer, code_on_line(lines, outer));
    const LoopShape shape = loop_shape(&(HotPath){.loop = loop});
    schema_destroy(&source_loop_schema, loop);
    return words_for(shape);
}

static void test_shapes(void) {
    const char *const cases[][2] = {
        {"for user in users:\n  @if user.id == wanted:\n    return user", "small seeks whole"},
        {"for (User u : users)\n\t@if (u.name.equals(name)) return u;", "small seeks whole"},
        {"for _, u := range users {\n\t@if u.ID == id {", "small seeks whole"},
        {"@const user = users.find(u => u.id === id);", "small seeks whole"},
        {"for (i = 0; i < n; i++)\n  @if (!strcmp(names[i], name)) break;", "small seeks whole"},
        {"for c in text:\n  @if c == ' ' or c == 0 or c == END:\n    n += 1", "small whole"},
        {"for (auto it = v.begin(); it != v.end(); ++it)\n  @n += *it;", "small"},
        {"for a in rows:\n  @show(\"a == b * \xff\")", "small whole"},
        {"while (node->next != NULL)\n  @node = node->next;", "small walks"},
        {"for (i = 1; i < n; i++)\n  @queue[i - 1] = queue[i];", "small shifts whole"},
        {"for i in range(n):\n  for j in range(i):\n    @if a[j] > a[i]:", "small orders whole triangular"},
        {"for (int i = 0; i < n; i++)\n  for (int j = i + 1; j < n; j++)\n    @f(j);", "small whole triangular"},
        {"for i in 0..n {\n  for j in 0..i {\n    @f(j);", "small whole triangular"},
        {"for (int j = 0; j < n; j++)\n  for (int k = 0; k < n; k++)\n    @c[j] += a[k] * b[k][j];", "whole"},
        {"while f'{stem}{n}' in self.names:\n  @n += 1", "small seeks"},
        {"for (j = 1; j < n; j++)\n  @best = above[j] + (a[i] == b[j] ? 2 : -1);", "small whole"},
        {"for j, y in enumerate(b):\n  @row.append(above[j] + (x != y))", "small whole"},
        {"for (e = table[h % size]; e; e = e->next)\n  @if (e->key == key) return e;", "small seeks walks hashed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shape = shape_of(cases[i][0]);
        g_test_message("shape %zu", i);
        g_assert_cmpstr(shape, ==, cases[i][1]);
    }
}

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

static void assert_constant(const char *source, const char *callee, const char *expected) {
    int line;
    g_auto(GStrv) lines = split_marked(source, "\n", &line);
    g_autofree char *work = constant_work(lines, line, callee);
    g_test_message("%s", source);
    g_assert_cmpstr(work, ==, expected);
}

#define SHOP(more)                                                                                     \
    "class Shop:\n  def __init__(self, rows):\n    self.rows = rows\n  def total(self):\n"             \
    "    return sum(row.price for row in self.rows)\n  def share(self, row):\n    return row.price / " \
    "@self.total()\n" more
#define TABLE(statement)                                                                                          \
    "static int table[256], calls;\nstatic void fill(int key) {\n  for (int i = 0; i < 256; i++)\n    " statement \
    "\n}\nint encode(int byte) {\n  @fill(0x5a);\n  return table[byte];\n}\n"

static void test_constant_work(void) {
    assert_constant(SHOP(""), "total", "self.total()");
    assert_constant(TABLE("table[i] = i * key;"), "fill", "fill(0x5a)");
    assert_constant("WORDS = load()\ndef known(word):\n  @lower = {w.lower() for w in WORDS}\n  return word in lower",
                    NULL, "{w.lower() for w in WORDS}");
}

static void test_work_that_may_change(void) {
    assert_constant(SHOP("  def add(self, row):\n    self.rows.append(row)\n"), "total", NULL);
    assert_constant(SHOP("def mark_up(row):\n  row.price *= 2\n"), "total", NULL);
    assert_constant(SHOP("  def clear(self):\n    for row in self.rows:\n      row[0] = 0\n"), "total", NULL);
    assert_constant(TABLE("table[i] += key;"), "fill", NULL);
    assert_constant(TABLE("table[i] = rand();"), "fill", NULL);
    assert_constant(TABLE("table[i] = calls++;"), "fill", NULL);
    assert_constant(TABLE("table[i] = i;"), "elsewhere", NULL);
    assert_constant("def known(words, word):\n  @lower = {w.lower() for w in words}\n  return word in lower", NULL,
                    NULL);
    assert_constant("def draw(n):\n  @grid = [[0] * W for _ in range(H)]\n  grid[n][n] = 1", NULL, NULL);
    assert_constant("def show(n):\n  @text = pad(f'{n}')\n  return text", NULL, NULL);
    assert_constant("for page in pages:\n  @size = measure(page)", NULL, NULL);
    assert_constant("seen = []\nfor page in pages:\n  seen.append(page)\n  @best = max(seen)", NULL, NULL);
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
    g_test_add_func("/source-loops/nests", test_nests);
    g_test_add_func("/source-loops/lines-that-do-not-exist", test_lines_that_do_not_exist);
    g_test_add_func("/source-loops/comments", test_comments);
    g_test_add_func("/source-loops/a-minified-line-is-cut", test_a_minified_line_is_cut);
    g_test_add_func("/source-loops/body", test_body);
    g_test_add_func("/source-loops/definitions", test_definitions);
    g_test_add_func("/source-loops/shapes", test_shapes);
    g_test_add_func("/source-loops/the-same-call-for-each-item", test_the_same_call_for_each_item);
    g_test_add_func("/source-loops/calls-that-may-differ", test_calls_that_may_differ);
    g_test_add_func("/source-loops/constant-work", test_constant_work);
    g_test_add_func("/source-loops/work-that-may-change", test_work_that_may_change);
    g_test_add_func("/source-loops/definitions-of-definitions", test_definitions_of_definitions);
    return g_test_run();
}
