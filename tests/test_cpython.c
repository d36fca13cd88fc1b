/* CPython's frames, from memory that is made up for each version's layout. */
#include "runtimes/cpython/code.h"
#include "runtimes/cpython/line_table.h"
#include "runtimes/cpython/names.h"
#include "runtimes/cpython/scopes.h"
#include "runtimes/cpython/weave.h"
#include "support/python_image.h"
#include "symbols/ownership.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define TWO_FRAMES "native, crawl* /app/a.py:12, <module>* /app/a.py:2"

static PythonImage *with_two_frames(const void *layout) {
    PythonImage *image = python_image_create(GPOINTER_TO_INT(layout));
    python_image_call(image, python_image_code(image, "/app/a.py", "<module>", 1), 1);
    python_image_call(image, python_image_code(image, "/app/a.py", "crawl", 10), 2);
    return image;
}

static uint64_t innermost_code(const PythonImage *image) {
    return python_image_get(image, image->frame + image->binary.layout.frame.code) & ~UINT64_C(1);
}

static void test_frames(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    g_assert_cmpstr(python_image_walk(image, PYTHON_TID), ==, TWO_FRAMES);
    g_assert_true(image->walk.whole);
    python_image_call(image, python_image_code(image, "/usr/lib/python3.11/urllib/parse.py", "größe", 40), -1);
    image->walk.blocked = true;
    g_assert_true(g_str_has_prefix(python_image_walk(image, PYTHON_TID),
                                   "native, urllib.parse.größe /usr/lib/python3.11/urllib/parse.py:40, crawl*"));
}

static void test_threads(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    python_image_add_thread(image, PYTHON_TID + 1);
    python_image_add_thread(image, PYTHON_TID); /* made for a thread that has yet to start */
    g_assert_cmpstr(python_image_walk(image, PYTHON_TID), ==, TWO_FRAMES);
    g_assert_cmpstr(python_image_walk(image, PYTHON_TID + 1), ==, "native");
    g_assert_cmpstr(python_image_walk(image, PYTHON_TID + 2), ==, "native");
    g_assert_cmpint(image->walk.lock, ==, LOCK_UNKNOWN);
}

static void test_stale_tid_after_fork(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    python_image_set(image, python_image_get(image, image->thread + image->binary.layout.thread.pthread) + 0x2d0, 77,
                     4);
    g_assert_cmpstr(python_image_walk(image, 77), ==, TWO_FRAMES);
}

static void test_gil_and_collector(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    python_image_walk(image, PYTHON_TID);
    g_assert_true(image->walk.lock == LOCK_HELD && image->walk.role == THREAD_OF_PROGRAM);
    python_image_set(image, image->collecting, 1, 4);
    python_image_walk(image, PYTHON_TID);
    g_assert_cmpint(image->walk.role, ==, THREAD_COLLECTING);
    python_image_set(image, image->gil + image->binary.layout.gil.holder, python_image_add_thread(image, 9), 8);
    image->walk.blocked = true;
    python_image_walk(image, PYTHON_TID);
    g_assert_cmpint(image->walk.lock, ==, image->binary.layout.free_threaded ? LOCK_UNKNOWN : LOCK_RELEASED);
    g_assert_cmpint(image->walk.role, ==, THREAD_OF_PROGRAM);
}

static void test_reused_address(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    const PythonLayout *at = &image->binary.layout;
    for (int i = 0; i < 10; i++) g_assert_cmpstr(python_image_walk(image, PYTHON_TID), ==, TWO_FRAMES);
    const uint64_t file = python_image_text(image, "/app/b.py");
    python_image_set(image, innermost_code(image) + at->code.file, file, 8);
    g_assert_true(g_str_has_prefix(python_image_walk(image, PYTHON_TID), "native, crawl* /app/b.py:12"));
    /* Now the string's address is reused too. Later versions number their code objects. */
    python_image_set(image, file + at->text.ascii_bytes + strlen("/app/"), 'c', 1);
    if (at->minor >= 12) python_image_set(image, innermost_code(image) + at->code.first_line + 24, 99, 4);
    g_assert_true(g_str_has_prefix(python_image_walk(image, PYTHON_TID), "native, crawl* /app/c.py:12"));
}

static void test_torn(const void *layout) {
    for (int damage = 0; damage < 6; damage++) {
        g_autoptr(PythonImage) image = with_two_frames(layout);
        const PythonLayout *at = &image->binary.layout;
        const uint64_t frame = image->frame, code = innermost_code(image);
        const uint64_t changes[][2] = {{frame + at->frame.previous, frame},
                                       {frame + at->frame.previous, 0x1000},
                                       {frame + at->frame.code, image->code_type},
                                       {code + at->code.file, image->thread},
                                       {code + at->code.lines, 0},
                                       {frame + at->frame.instruction, 1000}};
        python_image_set(image, changes[damage][0], changes[damage][1], 8);
        g_assert_cmpstr(python_image_walk(image, PYTHON_TID), ==, "native");
        g_assert_false(image->walk.whole);
    }
}

static void test_deep_recursion(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    for (int i = 0; i < 300; i++) python_image_call(image, innermost_code(image), 0);
    g_assert_true(g_str_has_prefix(python_image_walk(image, PYTHON_TID), "native, crawl* /app/a.py:10, crawl*"));
    g_assert_cmpuint(image->walk.depth, ==, image->walk.capacity);
    g_assert_false(image->walk.whole);
}

static void test_few_reads(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    uint64_t codes[20];
    for (int i = 0; i < 20; i++) codes[i] = python_image_code(image, "/app/a.py", "f", i + 1);
    for (int i = 0; i < 20; i++) python_image_call(image, codes[i], 0);
    for (int i = 0; i < 6; i++) python_image_walk(image, PYTHON_TID);
    g_assert_cmpuint(image->reads, <=, image->binary.layout.frame_style == FRAMES_OBJECTS ? 22 + 4 : 9);
}

static void test_line_from_registers(const void *layout) {
    g_autoptr(PythonImage) image = with_two_frames(layout);
    const PythonProcess python = {&image->binary.layout, &image->process, image->binary.runtime};
    CodeCache *cache = code_cache_create(&python);
    g_autofree PythonStack *stack = g_new(PythonStack, 1);
    g_assert_true(python_frames_read(&python, image->frame, 0, &(StackWalk){.capacity = 8}, stack) &&
                  code_cache_resolve(cache, stack));
    Registers registers = {0};
    register_set(&registers, 3, stack->frames[0].bytecode);
    register_set(&registers, 4, stack->frames[0].bytecode + 8);
    g_assert_false(code_cache_locate(cache, &registers, stack->frames));
    register_set(&registers, 5, stack->frames[0].bytecode + 4);
    g_assert_true(code_cache_locate(cache, &registers, stack->frames));
    const CodeAddress code = space_code(image->space, stack->frames[0].source);
    g_assert_cmpint(module_line(code.module, code.offset)->line, ==, 11);
    const PythonFrame *named = stack->frames, *found = stack->frames + 1;
    g_assert_true(code_cache_believes(cache, named, found));
    g_assert_false(code_cache_believes(cache, named, found));
    g_assert_false(code_cache_believes(cache, named, NULL));
    g_assert_true(code_cache_believes(cache, found, named));
    g_assert_true(code_cache_believes(cache, named, NULL));
    code_cache_destroy(cache);
}

static void test_bytecode_of_a_thread(void) {
    g_autoptr(PythonImage) image = with_two_frames(GINT_TO_POINTER(6));
    const PythonLayout *at = &image->binary.layout;
    const uint64_t copies = python_image_text(image, "room for the list"), copy = 0x123400;
    python_image_set(image, innermost_code(image) + at->code.bytecode_copies, copies, 8);
    python_image_set(image, copies + 8 + 2 * 8, copy, 8);
    python_image_set(image, image->frame + at->frame.bytecode_copy, 2, 4);
    python_image_set(image, image->frame + at->frame.instruction, copy + 4, 8);
    g_assert_cmpstr(python_image_walk(image, PYTHON_TID), ==, TWO_FRAMES);
}

static void test_unknown_tables(void) {
    uint64_t table[DEBUG_OFFSETS_WORDS];
    PythonLayout layout;
    memcpy(table, python_tables[2], sizeof table);
    g_assert_true(python_layout_read(table, &layout) && layout.minor == CPYTHON_NEWEST);
    table[1] += 1 << 16;
    g_assert_false(python_layout_read(table, &layout));
    table[1] -= 1 << 16;
    memmove(table + 28, table + 27, 90 * sizeof *table); /* as when a release adds a field */
    g_assert_false(python_layout_read(table, &layout));
}

static void check_lines(LineFormat format, const char *bytes, size_t size, const char *expected) {
    g_autoptr(GArray) table = line_table_decode(format, (const uint8_t *)bytes, size, 100);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < table->len; i++)
        g_string_append_printf(text, "%d:%d ", (int)g_array_index(table, LineRange, i).end,
                               g_array_index(table, LineRange, i).line);
    g_assert_cmpstr(text->str, ==, expected);
}

/* Each has a step too long for one entry, and a step back. */
static void test_line_tables(void) {
    check_lines(LINES_LNOTAB, "\0\1\6\x7f\0\3\xff\0\5\xfe", 10, "6:101 266:231 -1:229 ");
    check_lines(LINES_RANGES, "\6\1\0\x7f\4\3\2\x80\4\xfe", 10, "6:101 12:231 16:229 ");
    check_lines(LINES_LOCATIONS, "\x81\0\xe0\1\2\xf0\x48\4\0\1\1\xf9\xe8\5", 14, "4:100 6:102 12:234 14:232 ");
    check_lines(LINES_LOCATIONS, "", 0, "-1:100 ");
}

static void test_scopes(void) {
    g_autoptr(GHashTable) scopes = python_scopes_read("class Parser(Base):\r\n"
                                                      "    '''Text.\r\n"
                                                      "def feed(): \\''' '''\r\n"
                                                      "# it's a comment\r\n"
                                                      "\r\n"
                                                      "    @cached(\r\n"
                                                      "1)\r\n"
                                                      "    async def feed(self):\r\n"
                                                      "        def inner(): pass\r\n"
                                                      "    def close(self): pass\r\n"
                                                      "def main(): pass");
    g_assert_cmpstr(python_scopes_find(scopes, "feed", 6), ==, "Parser.feed");
    g_assert_cmpstr(python_scopes_find(scopes, "inner", 9), ==, "Parser.feed.<locals>.inner");
    g_assert_cmpstr(python_scopes_find(scopes, "close", 10), ==, "Parser.close");
    g_assert_cmpstr(python_scopes_find(scopes, "main", 11), ==, "main");
    g_assert_cmpstr(python_scopes_find(scopes, "edited", 10), ==, "edited");
}

static void test_names(void) {
    static const struct {
        const char *file, *name;
        bool users_own;
    } cases[] = {
        {"/home/ann/python3/lib/app.py", "f", true},
        {"/home/ann/lib/python3-notes/app.py", "f", true},
        {"/usr/lib/python3.11/re/__init__.py", "re.f"},
        {"/opt/env/lib64/python3.14t/json/decoder.py", "json.decoder.f"},
        {"/opt/lib/python312.zip/os.py", "os.f"},
        {"/usr/lib/python3/dist-packages/yaml/scanner.py", "yaml.scanner.f"},
        {"/app/.venv/lib/python3.9/site-packages/six.py", "six.f"},
        {"/app/eggs/idna-3.4.egg/idna/core.py", "idna.core.f"},
        {"<frozen importlib._bootstrap>", "importlib._bootstrap.f"},
        {"<string>", "f"},
        {"<stdin>", "f", true},
    };
    PythonNames *names = python_names_create(getpid());
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const SourceFrame frame = python_names_frame(names, &(CodeNames){cases[i].file, "f", true});
        g_assert_cmpstr(frame.function, ==, cases[i].name);
        g_assert_cmpint(frame.users_own, ==, cases[i].users_own);
    }
    g_assert_true(python_names_frame(names, &(CodeNames){"<string>", "<module>", true, 1, true}).users_own);
    g_assert_false(
        python_names_frame(names, &(CodeNames){"<string>", "__create_fn__.<locals>.__eq__", true}).users_own);
    python_names_destroy(names);
    g_assert_true(program_is_python("/opt/bin/python3.13t") && !program_is_python("/opt/bin/python-lint"));
}

static void test_files(void) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *bin = g_build_filename(folder, "bin", NULL);
    g_autofree char *tool = g_build_filename(bin, "tool", NULL), *mine = g_build_filename(bin, "mine", NULL);
    g_assert_true(g_mkdir(bin, 0700) == 0 && chdir(folder) == 0);
    g_file_set_contents(tool, "from tool import main\nsys.argv[0] = re.sub('', '', sys.argv[0])\nsys.exit(main())\n",
                        -1, NULL);
    g_file_set_contents(mine, "class A:\n  def main(): pass\nsys.exit(A.main())\n", -1, NULL);
    PythonNames *names = python_names_create(getpid());
    g_assert_true(chdir("/") == 0);
    const SourceFrame frame = python_names_frame(names, &(CodeNames){"./bin/mine", "main", false, 2});
    g_assert_true(frame.users_own && *frame.file == '/' && g_file_test(frame.file, G_FILE_TEST_EXISTS));
    g_assert_cmpstr(frame.function, ==, "A.main");
    g_assert_false(python_names_frame(names, &(CodeNames){tool, "<module>", true, 1}).users_own);
    python_names_destroy(names);
    g_assert_true(!g_remove(tool) && !g_remove(mine) && !g_remove(bin) && !g_remove(folder));
}

/* Native frames are letters: Foreign, Builtin, Glue, Loop, Unnamed, or N for one that Python calls n. The stack pointer
 * of each is 100 times its place. */
static NativeStack *native_stack(const char *kinds) {
    NativeStack *native = g_new0(NativeStack, 1);
    for (; *kinds; kinds++, native->count++) {
        const char *letters = "FBGLU", *found = strchr(letters, *kinds == 'N' ? 'U' : *kinds);
        native->frames[native->count] =
            (NativeFrame){*kinds, 100 * native->count, .kind = NATIVE_FOREIGN + (found - letters),
                          .builtin = *kinds == 'N' ? 'n' : 0};
    }
    return native;
}

/* Python frames are 1, 2 and 3. The first two are run by one call of the loop. */
static void check_weave(const char *kinds, uint64_t inner, uint64_t outer, bool is_whole, const char *expected) {
    g_autofree NativeStack *native = native_stack(kinds);
    const PythonStack python = {{{.source = '1'},
                                 {.source = '2', .is_entry = true, .anchor = inner},
                                 {.source = '3', .is_entry = true, .anchor = outer}},
                                3,
                                true};
    uint64_t frames[16];
    char text[17] = "";
    StackWalk walk = {.frames = frames, .capacity = 16, .whole = is_whole};
    weave(native, &python, &walk);
    for (size_t i = 0; i < walk.depth; i++) text[i] = (char)frames[i];
    g_assert_cmpstr(text, ==, expected);
    g_assert_true(walk.whole);
}

static void test_weave(void) {
    check_weave("FBGLGFBLGB", 0, 0, true, "FB12F3");
    check_weave("FBGLGFBLGB", 350, 750, true, "FB12F3");
    check_weave("BUUFUL", 250, 550, false, "B12F3"); /* the loop's cold part has no name */
    check_weave("LGFLFLB", 350, 550, true, "F12F3"); /* a loop that has no frame yet */
    check_weave("LGFLFLB", 0, 0, true, "F12F3");     /* and the same without anchors */
    check_weave("FFF", 9000, 9900, false, "FFF123"); /* the native stack is cut short */
    check_weave("FLF", 0, 0, false, "F12F3");        /* or further out */
    check_weave("FUNUBLLF", 0, 0, true, "FUNn123F"); /* a built-in function, and a program that embeds Python */
    check_weave("UULL", 0, 0, true, "UU123");
}

static void test_agreement(void) {
    g_autofree NativeStack *native = native_stack("BLG");
    PythonStack python = {{{.bytecode = 0x5000, .running = 0x5100, .is_entry = true}}, 1, true};
    uint64_t words[40] = {[2] = 0x5102, [30] = 0x5102}; /* outside the loop's frame */
    const StackWalk walk = {.unwinder.stack = {0, (const uint8_t *)words, sizeof words}};
    native->frames[1].stack_pointer = 104;
    g_assert_false(stacks_agree(native, &python, &walk, false));
    words[15] = 0x5020;
    g_assert_true(!stacks_agree(native, &python, &walk, false) && stacks_agree(native, &python, &walk, true));
    register_set(&native->loop_registers, 3, 0x5104);
    g_assert_true(stacks_agree(native, &python, &walk, false));
    for (uint64_t anchor = 50; anchor < 300; anchor += 100) { /* in another call of the loop, the pointer is stale */
        python.frames[0].anchor = anchor;
        g_assert_cmpint(stacks_agree(native, &python, &walk, false), ==, anchor == 150);
    }
}

static void add_for_each_layout(const char *name, GTestDataFunc test) {
    for (int layout = 0; layout < PYTHON_LAYOUTS; layout++) {
        g_autofree char *path = g_strdup_printf("/cpython/%s/3.%d", name, CPYTHON_OLDEST + layout);
        g_test_add_data_func(path, GINT_TO_POINTER(layout), test);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_for_each_layout("frames", test_frames);
    add_for_each_layout("threads", test_threads);
    add_for_each_layout("stale-tid-after-fork", test_stale_tid_after_fork);
    add_for_each_layout("gil-and-collector", test_gil_and_collector);
    add_for_each_layout("reused-address", test_reused_address);
    add_for_each_layout("torn", test_torn);
    add_for_each_layout("deep-recursion", test_deep_recursion);
    add_for_each_layout("line-from-registers", test_line_from_registers);
    add_for_each_layout("few-reads", test_few_reads);
    g_test_add_func("/cpython/bytecode-of-a-thread", test_bytecode_of_a_thread);
    g_test_add_func("/cpython/unknown-tables", test_unknown_tables);
    g_test_add_func("/cpython/line-tables", test_line_tables);
    g_test_add_func("/cpython/scopes", test_scopes);
    g_test_add_func("/cpython/names", test_names);
    g_test_add_func("/cpython/files", test_files);
    g_test_add_func("/cpython/weave", test_weave);
    g_test_add_func("/cpython/agreement", test_agreement);
    return g_test_run();
}
