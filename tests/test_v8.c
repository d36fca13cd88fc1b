/* JavaScript stacks from made-up memory, in each version's layout. test_runtime_node.py tries a real node. */
#include "runtimes/v8/names.h"
#include "support/v8_image.h"
#include "symbols/ownership.h"

#define AT(function) ((uint64_t)(uintptr_t)(function))
#define assert_walk(image, expected)                    \
    do {                                                \
        g_autofree char *walked = v8_image_walk(image); \
        g_assert_cmpstr(walked, ==, expected);          \
    } while (false)

enum { EXIT_MARKER = 3 << 1, WASM_MARKER = 4 << 1 };

static const SourceFrame *innermost(const V8Image *image) {
    const CodeAddress code = space_code(image->space, image->frames[0]);
    return module_line(code.module, code.offset);
}

static void test_interpreted(V8Image *image) {
    v8_image_interpret(image, &image->outer, 6);
    v8_image_interpret(image, &image->anonymous, -1);
    v8_image_interpret(image, &image->inner, 3);
    v8_image_call(image, AT(image_handler));
    assert_walk(image, "größe:11 (anonymous:20):20 outer:4 image_main");
    g_assert_cmpstr(innermost(image)->file, ==, "/my app/main.mjs");
    g_assert_true(innermost(image)->users_own);
}

static void test_baseline(V8Image *image) {
    const char *const expected[] = {"größe:10", "größe:10", "größe:11", "größe:12", "größe:13"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        v8_image_restart(image);
        v8_image_run(image, &image->inner, image->baseline + 8 * i + 7);
        g_autofree char *whole = g_strconcat(expected[i], " image_main", NULL);
        assert_walk(image, whole);
    }
}

static void test_inlined(V8Image *image) {
    v8_image_run(image, &image->outer, image->optimised + 15); /* it returns to the first byte of the next line */
    v8_image_run(image, &image->outer, image->optimised + 16);
    v8_image_run(image, &image->outer, image->optimised + 40);
    assert_walk(image, "(anonymous:20):21 größe:11 outer:4 größe:12 outer:4 outer:3 image_main");
}

static void test_function_without_frame(V8Image *image) {
    v8_image_run(image, &image->inner, image->baseline + 16);
    v8_image_call(image, image->optimised);
    assert_walk(image, "outer:3 größe:11 image_main");
}

static void test_stale_return_address(V8Image *image) {
    v8_image_call(image, image->optimised);
    V8_IMAGE_FRAME(image, image->script, image->outer.closure, 1, image->baseline + 20);
    assert_walk(image, "outer:3 image_main");
}

static void test_builtins(V8Image *image) {
    v8_image_run(image, &image->outer, image->optimised + 20);
    v8_image_call(image, AT(image_load));
    assert_walk(image, "Builtins_LoadIC größe:12 outer:4 image_main");
    image->registers.pc = AT(image_includes);
    V8_IMAGE_FRAME(image, image->script, image->includes.closure, 1, image->optimised + 1);
    assert_walk(image, "Builtins_ArrayIncludesSmi Array.prototype.includes größe:12 outer:4 image_main");
}

static void test_regexp_and_webassembly(V8Image *image) {
    v8_image_interpret(image, &image->outer, 0);
    v8_image_run(image, &image->exported, AT(image_exit));
    v8_image_call(image, V8_IMAGE_BASE + V8_IMAGE_BYTES - 1);
    V8_IMAGE_FRAME(image, WASM_MARKER);
    v8_image_call(image, image->regexp + 8);
    V8_IMAGE_FRAME(image, 0, 0);
    assert_walk(image, "RegExp code WebAssembly code outer:2 image_main");
}

static void test_collection(V8Image *image) {
    v8_image_interpret(image, &image->outer, 8);
    v8_image_call(image, AT(image_exit));
    V8_IMAGE_FRAME(image, EXIT_MARKER);
    v8_image_call(image, AT(image_collect));
    V8_IMAGE_FRAME(image, 0);
    assert_walk(image, "v8::internal::Heap::CollectGarbage outer:5 image_main");
    g_assert_cmpint(image->walk.role, ==, THREAD_COLLECTING);
}

static void test_no_frame_pointer(V8Image *image) {
    v8_image_interpret(image, &image->outer, 8);
    v8_image_call(image, AT(image_exit));
    V8_IMAGE_FRAME(image, EXIT_MARKER, registers_stack_pointer(&image->registers) - 32, 0);
    image->registers.known = 1U << register_roles.stack_pointer;
    assert_walk(image, "outer:5 image_main");
}

static ThreadRole role_when_waiting(V8Image *image, pid_t tid, bool in_javascript) {
    v8_image_restart(image);
    if (in_javascript) v8_image_interpret(image, &image->outer, 0);
    v8_image_call(image, AT(image_wait));
    V8_IMAGE_FRAME(image, 0);
    image->walk = (StackWalk){.tid = tid, .blocked = true};
    g_free(v8_image_walk(image));
    return image->walk.role;
}

static void test_idle(V8Image *image) {
    g_assert_cmpint(role_when_waiting(image, image->process.pid + 1, false), ==, THREAD_IDLE);
    g_assert_cmpint(role_when_waiting(image, image->process.pid + 1, true), ==, THREAD_OF_PROGRAM);
    g_assert_cmpint(role_when_waiting(image, image->process.pid, false), ==, THREAD_OF_PROGRAM);
}

/* The collector has moved inner's closure since the sample, and another now has its place. */
static void test_overwritten_closure(V8Image *image) {
    v8_image_interpret(image, &image->inner, 2);
    v8_image_interpret(image, &image->anonymous, 2);
    *v8_image_field(image, image->inner.closure, image->layout.function_shared) = image->outer.shared;
    *v8_image_field(image, image->inner.feedback, 24) = 0;
    assert_walk(image, "(anonymous:20):21");
    *v8_image_field(image, image->inner.feedback, 24) = image->inner.shared;
    assert_walk(image, "(anonymous:20):21 größe:11 image_main");
}

static void test_moved_function(V8Image *image) {
    v8_image_run(image, &image->outer, image->optimised + 16);
    v8_image_interpret(image, &image->anonymous, 2);
    *v8_image_field(image, image->inner.shared, 0) = V8_IMAGE_BASE + 4096; /* a forwarding address has no tag */
    assert_walk(image, "(anonymous:20):21 ?");
}

static void test_reused_address(V8Image *image) {
    v8_image_interpret(image, &image->outer, 2);
    assert_walk(image, "outer:3 image_main");
    ImageFunction other = image->inner;
    const int positions = image->layout.bytecode_positions;
    *v8_image_field(image, image->outer.bytecode, positions) = *v8_image_field(image, other.bytecode, positions);
    *v8_image_field(image, other.shared, 8) = other.bytecode = image->outer.bytecode;
    g_usleep(30000); /* no collection is quicker */
    v8_image_restart(image);
    v8_image_interpret(image, &other, 2);
    assert_walk(image, "größe:11 image_main");
}

static void test_offset_outside_bytecode(V8Image *image) {
    v8_image_interpret(image, &image->outer, 9);
    v8_image_interpret(image, &image->inner, 8);
    assert_walk(image, "größe:13");
}

static void test_frames_in_a_circle(V8Image *image) {
    v8_image_interpret(image, &image->outer, 0);
    v8_image_interpret(image, &image->inner, 0);
    const uint64_t frame = image->registers.general[register_roles.frame_pointer];
    for (size_t i = 0; i < V8_IMAGE_STACK_WORDS; i++)
        if (image->stack[i] > frame && image->stack[i] < frame + 128) image->stack[i] = frame;
    assert_walk(image, "größe:10");
}

static uint64_t string_of(V8Image *image, int type, int length, uint64_t first, uint64_t second) {
    const uint64_t string = v8_image_object(image, type, 32);
    *v8_image_field(image, string, 8) = (uint64_t)length << 32;
    *v8_image_field(image, string, 16) = first;
    *v8_image_field(image, string, 24) = second;
    return string;
}

static void test_strings_in_pieces(V8Image *image) {
    enum { CONS = 41, EXTERNAL = 42, SLICED = 43, THIN = 45 };
    const uint64_t folder = string_of(image, EXTERNAL, 14, 0, v8_image_string(image, "/node_modules/") - 1 + 16);
    const uint64_t file = string_of(image, SLICED, 4, v8_image_string(image, "→→λ.js→"), UINT64_C(2) << 32);
    const uint64_t path = string_of(image, CONS, 18, folder, file);
    *v8_image_field(image, image->script, 16) = string_of(image, THIN, 18, path, 0);
    const uint64_t endless = string_of(image, THIN, 300, 0, 0);
    *v8_image_field(image, image->script, 8) = *v8_image_field(image, endless, 16) = endless;
    v8_image_interpret(image, &image->outer, 0);
    assert_walk(image, "outer image_main");
    g_assert_cmpstr(innermost(image)->file, ==, "/node_modules/λ.js");
    g_assert_false(innermost(image)->users_own);
}

static void test_known_code_is_not_read_again(V8Image *image) {
    for (int i = 0; i < 10; i++) {
        v8_image_interpret(image, &image->anonymous, 2);
        v8_image_run(image, &image->outer, image->optimised);
    }
    g_free(v8_image_walk(image));
    image->reads = 0;
    g_free(v8_image_walk(image));
    g_assert_cmpuint(image->walk.depth, ==, 21);
    g_assert_cmpuint(image->reads, <=, 6); /* none, unless this test was held up and each code is checked once */
}

static void assert_refused(GHashTable *constants, const char *reason) {
    V8Layout layout;
    g_autofree char *problem = NULL;
    g_assert_false(v8_layout_from(constants, &layout, &problem));
    g_assert_nonnull(strstr(problem, reason));
}

static void test_unknown_builds(void) {
    g_autoptr(GHashTable) newer = v8_image_constants(15, 2);
    assert_refused(newer, "V8 15.2 is not a version that cpuwhy knows");
    g_autoptr(GHashTable) constants = v8_image_constants(12, 4);
    g_hash_table_remove(constants, "type_Script");
    assert_refused(constants, "without part of");
    g_hash_table_insert(constants, "TaggedSize", GINT_TO_POINTER(4));
    assert_refused(constants, "pointer compression");
}

static void test_javascript_names(void) {
    static const char *const rows[][2] = {
        {"v8::internal::Builtin_JsonParse", "JSON.parse"},
        {"v8::internal::Builtin_DatePrototypeToLocaleString", "Date.prototype.toLocaleString"},
        {"v8::internal::Builtin_DateTimeFormatConstructor", "new Intl.DateTimeFormat"},
        {"Builtins_ArrayReduceRightLoopContinuation", "Array.prototype.reduceRight"},
        {"Builtins_RegExpPrototypeTestFast", "RegExp.prototype.test"},
        {"Builtins_StringPrototypeLocaleCompareIntl", "String.prototype.localeCompare"},
        {"Builtins_ObjectGetPrototypeOf", "Object.getPrototypeOf"},
        {"Builtins_MathLog10", "Math.log10"},
        {"Builtins_CloneObjectIC_Slow", "object spread"},
        {"Builtins_StringAdd_CheckNone", NULL},
        {"Builtins_HasInPrototypeChain", NULL},
        {"Builtins_FindNonDefaultConstructor", NULL},
        {"Builtins_GetSuperConstructor", NULL},
        {"JsonParse", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) g_assert_cmpstr(v8_javascript_name(rows[i][0]), ==, rows[i][1]);
}

static void test_qualified_names(void) {
    g_assert_cmpstr(v8_qualified_name("writeSync", "node:fs"), ==, "fs.writeSync");
    g_assert_cmpstr(v8_qualified_name("log", "node:internal/console/constructor"), ==, "console.log");
    g_assert_cmpstr(v8_qualified_name("Socket._write", "node:net"), ==, "Socket._write");
    g_assert_cmpstr(v8_qualified_name("require", "node:internal/modules/helpers"), ==, "require");
    g_assert_cmpstr(v8_qualified_name("parse", "/srv/fs.js"), ==, "parse");
}

static void test_ownership(void) {
    g_assert_true(source_is_users_own("/srv/node/server.js"));
    g_assert_false(source_is_users_own("node:internal/fs/utils"));
    g_assert_false(source_is_users_own("/srv/app/node_modules/lodash/lodash.js"));
    g_assert_false(source_is_users_own("/usr/share/nodejs/acorn/dist/acorn.js"));
    g_assert_true(program_is_node("/usr/bin/node") && program_is_node("/usr/bin/node-22"));
    g_assert_false(program_is_node("/usr/bin/node_exporter"));
}

static void in_each_version(const void *test) {
    for (int version = 0; version < V8_IMAGE_VERSIONS; version++) {
        g_autoptr(V8Image) image = v8_image_create(version);
        ((void (*)(V8Image *))test)(image);
    }
}

#define ADD(name) g_test_add_data_func("/v8/" #name, test_##name, in_each_version)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(interpreted);
    ADD(baseline);
    ADD(inlined);
    ADD(function_without_frame);
    ADD(stale_return_address);
    ADD(builtins);
    ADD(regexp_and_webassembly);
    ADD(collection);
    ADD(no_frame_pointer);
    ADD(idle);
    ADD(overwritten_closure);
    ADD(moved_function);
    ADD(reused_address);
    ADD(offset_outside_bytecode);
    ADD(frames_in_a_circle);
    ADD(strings_in_pieces);
    ADD(known_code_is_not_read_again);
    g_test_add_func("/v8/unknown_builds", test_unknown_builds);
    g_test_add_func("/v8/javascript_names", test_javascript_names);
    g_test_add_func("/v8/qualified_names", test_qualified_names);
    g_test_add_func("/v8/ownership", test_ownership);
    return g_test_run();
}
