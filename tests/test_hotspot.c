/* HotSpot's frames, from constructed memory in the layouts of 17 and 25; and the search for a class's source. */
#include "runtimes/hotspot/sources.h"
#include "support/hotspot_image.h"

#include "linux/sysroot.h"

#include <glib/gstdio.h>

#define MAIN "Shop.main:12 native"
#define CALL "java.util.ArrayList.contains:275 Cart.total:21 "
#define UNNAMED "[unknown Java code]"
#define ASSERT_WALK(image, pc, expected) \
    g_assert_cmpstr(image_walk(image, image_registers(image, pc), IMAGE_BYTES), ==, expected)

static void test_interpreted(HotspotImage *image) {
    image_call_interpreted(image, image->total, 3);
    Registers registers = image_registers(image, image->interpreter);
    g_assert_cmpstr(image_walk(image, registers, IMAGE_BYTES), ==, "Cart.total:20 " MAIN);
    register_set(&registers, REGISTER_BYTECODE, image_bytecodes(image, image->total) + 40);
    g_assert_cmpstr(image_walk(image, registers, IMAGE_BYTES), ==, "Cart.total:300 " MAIN);
}

static void test_mixed(HotspotImage *image) {
    image_call_compiled(image);
    image_call_compiled(image);
    image_call_interpreted(image, image->total, 4);
    ASSERT_WALK(image, image->interpreter, "Cart.total:21 " CALL CALL MAIN);
}

/* The frame pointer is still that of the compiled caller, which is no frame pointer. */
static void test_entering_interpreter(HotspotImage *image) {
    image_call_compiled(image);
    const uint64_t sender_sp = image->sp;
    image->sp -= 32;
    Registers registers = image_registers(image, image->interpreter - 80);
    register_set(&registers, REGISTER_SENDER_SP, sender_sp);
    register_set(&registers, REGISTER_RETURN, image->return_address);
    register_set(&registers, REGISTER_METHOD, image->main);
    g_assert_cmpstr(image_walk(image, registers, IMAGE_BYTES), ==, "Shop.main:10 " CALL MAIN);
}

/* A recursive method: a frame of the wrong size would find another return address, and lose a frame or gain one. */
static void test_prologue_and_epilogue(HotspotImage *image) {
    image_call_compiled(image);
    image_call_compiled(image);
    const uint64_t top = image->sp - 8;
    image_call_compiled(image);
    for (uint64_t unused = image->sp; unused < top - 8; unused += 8) image_set(image, unused, image->return_address, 8);
    const int places[][2] = {{0, 0},      {AT_PUSH, 0},    {AT_SUB, 8}, {AT_ADD, 40},
                             {AT_POP, 8}, {AT_POP + 1, 0}, {AT_RET, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        image->sp = top - places[i][1];
        const char *innermost = places[i][0] <= AT_SUB   ? "Cart.total:20 "
                                : places[i][0] == AT_ADD ? CALL
                                                         : "Cart.total:21 ";
        g_autofree char *expected = g_strconcat(innermost, CALL CALL MAIN, NULL);
        ASSERT_WALK(image, image->compiled + places[i][0], expected);
    }
}

static void test_line_of_nearest_check(HotspotImage *image) {
    image_call_compiled(image);
    ASSERT_WALK(image, image->compiled + AT_CHECKED + 2, "Cart.total:300 " MAIN);
    ASSERT_WALK(image, image->compiled + AT_PLAIN, "Cart.total:300 " MAIN);
    ASSERT_WALK(image, image->compiled + AFTER_CALL - 5, CALL MAIN);
}

static void test_intrinsic(HotspotImage *image) {
    image_call_compiled(image);
    image_push(image, image->compiled + AFTER_LEAF_CALL);
    ASSERT_WALK(image, image->stub, "arraycopy " CALL MAIN);
    image_push(image, image->fp);
    ASSERT_WALK(image, image->stub + 1, "arraycopy " CALL MAIN);
    image->fp = image->sp;
    image_push(image, image->compiled + AFTER_CALL);
    ASSERT_WALK(image, image->stub + 5, "arraycopy " CALL MAIN);
}

static void test_deoptimised(HotspotImage *image) {
    image_call_compiled(image);
    image_set(image, image->sp + 16, image->return_address, 8);
    image->return_address = image->compiled + AT_DEOPT;
    image_call_interpreted(image, image->total, 0);
    ASSERT_WALK(image, image->interpreter, "Cart.total:20 " CALL MAIN);
}

static void test_reused_code(HotspotImage *image) {
    image_call_compiled(image);
    ASSERT_WALK(image, image->compiled + AFTER_CALL - 5, CALL MAIN);
    image_recompile(image);
    ASSERT_WALK(image, image->compiled + AFTER_CALL - 5, "java.util.ArrayList.contains:275 Shop.main:10 " MAIN);
}

static void test_reused_method(HotspotImage *image) {
    image_call_interpreted(image, image->total, 0);
    ASSERT_WALK(image, image->interpreter, "Cart.total:20 " MAIN);
    image_set(image, image->total + 8, image_get(image, image->contains + 8), 8);
    image_set(image, image->fp + SLOT_BYTECODE * 8, image_bytecodes(image, image->contains), 8);
    ASSERT_WALK(image, image->interpreter, "java.util.ArrayList.contains:275 " MAIN);
}

static void test_torn(HotspotImage *image) {
    const uint64_t outer = image->fp;
    image_call_compiled(image);
    image_call_interpreted(image, image->total, 0);
    const uint64_t damage[][2] = {{image->fp + 8, image->compiled + AT_PLAIN}, /* no call returns there */
                                  {image->fp + SLOT_SENDER_SP * 8, image->sp},
                                  {outer + SLOT_METHOD * 8, image->total}, /* its bytecode is another's */
                                  {outer + SLOT_METHOD * 8, image->stub},
                                  {outer, outer}};
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        const uint64_t sound = image_get(image, damage[i][0]);
        image_set(image, damage[i][0], damage[i][1], 8);
        ASSERT_WALK(image, image->interpreter, UNNAMED);
        image_set(image, damage[i][0], sound, 8);
        ASSERT_WALK(image, image->interpreter, "Cart.total:20 " CALL MAIN);
    }
}

static void test_short_copy(HotspotImage *image) {
    image_call_compiled(image);
    image_call_interpreted(image, image->total, 0);
    const Registers registers = image_registers(image, image->interpreter);
    g_assert_cmpstr(image_walk(image, registers, 128), ==,
                    "Cart.total:20 java.util.ArrayList.contains:275 Cart.total:21");
    image->walk.still = true;
    g_assert_cmpstr(image_walk(image, registers, 128), ==, "Cart.total:20 " CALL MAIN);
}

/* The native code has no unwind tables. The anchor is of now, so it serves only for a thread that has not moved. */
static void test_anchor(HotspotImage *image) {
    image_call_compiled(image);
    image_set(image, image->anchor, image->sp, 8);
    image_push(image, image->return_address);
    Registers registers = {.pc = image->native};
    register_set(&registers, register_roles.stack_pointer, image->sp - 256);
    g_assert_cmpstr(image_walk(image, registers, IMAGE_BYTES), ==, "native");
    image->walk.still = image->walk.blocked = true;
    g_assert_cmpstr(image_walk(image, registers, IMAGE_BYTES), ==, "native " CALL MAIN);
    g_assert_cmpint(image->walk.role, ==, THREAD_OF_PROGRAM);
}

static ThreadRole role_of(HotspotImage *image, const char *name, uint64_t pc, bool blocked) {
    image->walk = (StackWalk){.thread_name = name, .blocked = blocked};
    Registers registers = image_registers(image, pc);
    if (pc == image->native) register_set(&registers, register_roles.frame_pointer, 0);
    image_walk(image, registers, IMAGE_BYTES);
    return image->walk.role;
}

static void test_roles(HotspotImage *image) {
    g_assert_cmpint(role_of(image, "C2 CompilerThre", image->native, false), ==, THREAD_COMPILING);
    g_assert_cmpint(role_of(image, "GC Thread#3", image->native, false), ==, THREAD_COLLECTING);
    g_assert_cmpint(role_of(image, "GC Thread#3", image->native, true), ==, THREAD_IDLE);
    g_assert_cmpint(role_of(image, "VM Periodic Tas", image->native, false), ==, THREAD_OF_RUNTIME);
    g_assert_cmpint(role_of(image, "worker", image->native, true), ==, THREAD_OF_PROGRAM);
    g_assert_cmpint(role_of(image, "G1 importer", image->interpreter, false), ==, THREAD_OF_PROGRAM);
}

static const struct {
    const char *name;
    void (*run)(HotspotImage *image);
} cases[] = {
    {"interpreted", test_interpreted},
    {"mixed", test_mixed},
    {"entering-interpreter", test_entering_interpreter},
    {"prologue-and-epilogue", test_prologue_and_epilogue},
    {"line-of-nearest-check", test_line_of_nearest_check},
    {"intrinsic", test_intrinsic},
    {"deoptimised", test_deoptimised},
    {"reused-code", test_reused_code},
    {"reused-method", test_reused_method},
    {"torn", test_torn},
    {"short-copy", test_short_copy},
    {"anchor", test_anchor},
    {"roles", test_roles},
};

static void run_case(const void *number) {
    if (register_roles.link >= 0) return g_test_skip("the host lacks x86_64");
    for (const int *feature = (const int[]){17, 25, 0}; *feature; feature++) {
        g_autoptr(HotspotImage) image = image_create(*feature);
        cases[GPOINTER_TO_SIZE(number)].run(image);
    }
}

static void write_file(const char *root, const char *name, const char *bytes, size_t size) {
    g_autofree char *path = g_build_filename(root, name, NULL), *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0700);
    g_assert_true(g_file_set_contents(path, bytes, size, NULL));
}

#define WRITE(root, name, text) write_file(root, name, text, sizeof(text) - 1)

static void link_in_process(const char *root, const char *name, const char *target) {
    g_autofree char *path = g_build_filename(root, "proc/1", name, NULL), *whole = g_build_filename(root, target, NULL);
    g_assert_cmpint(symlink(whole, path), ==, 0);
}

static void assert_source(JavaSources *sources, const char *class, const char *file, const char *ending,
                          bool users_own) {
    SourceFrame frame;
    java_source_of(sources, class, file, false, &frame);
    g_assert_true(ending ? g_str_has_suffix(frame.file, ending) : !frame.file);
    g_assert_cmpint(frame.users_own, ==, users_own);
}

static void test_sources(void) {
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    WRITE(root, "proc/1/cmdline", "java\0--add-modules\0a.b\0-cp\0shop/target/classes:lib/*\0com.shop.Main\0x.java\0");
    WRITE(root, "proc/1/fd/0", "");
    WRITE(root, "work/shop/src/main/java/com/shop/Main.java", "");
    WRITE(root, "work/Flat.java", "package com.flat;");
    WRITE(root, "work/lib/own.jar", "com/shop/Main.class com/own/A.classPK\5\6\0\0\0\0\0\0\0\0\x23\0\0\0\0\0\0\0\0\0");
    WRITE(root, "work/lib/other.jar", "net/other/B.classPK\5\6\0\0\0\0\0\0\0\0\x11\0\0\0\0\0\0\0\0\0");
    link_in_process(root, "cwd", "work");
    link_in_process(root, "fd/4", "work/lib/own.jar");
    link_in_process(root, "fd/5", "work/lib/other.jar");
    sysroot_set(root);
    JavaSources *sources = java_sources_create(1);
    assert_source(sources, "com/shop/Main$Line", "Main.java", "/work/shop/src/main/java/com/shop/Main.java", true);
    assert_source(sources, "com/flat/Flat", "Flat.java", "/work/Flat.java", true);
    assert_source(sources, "com/own/Flat", "Flat.java", "com/own/Flat.java", true);
    assert_source(sources, "com/own/A", "../../Flat.java", NULL, true);
    assert_source(sources, "net/other/B", "B.java", "net/other/B.java", false);
    assert_source(sources, "org/apache/commons/C", "C.java", "org/apache/commons/C.java", false);
    assert_source(sources, "javax/swing/JList", "JList.java", "javax/swing/JList.java", false);
    java_sources_destroy(sources);
    sysroot_set(NULL);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", root, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/hotspot/", cases[i].name, NULL);
        g_test_add_data_func(name, GSIZE_TO_POINTER(i), run_case);
    }
    g_test_add_func("/hotspot/sources", test_sources);
    return g_test_run();
}
