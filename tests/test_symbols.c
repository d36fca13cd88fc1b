/* Names, mappings, JIT maps and damaged files. */
#include "symbols/symbols.h"

#include "symbols/names.h"
#include "symbols/ownership.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BASE UINT64_C(0x100000000)

enum { NO_PROCESS = 1 << 30 };

static Modules *modules;
static Space *self;

static const char *name_at(Space *space, uint64_t address) {
    const CodeAddress code = space_code(space, address);
    Symbol function;
    return module_function(code.module, code.offset, &function) ? function.name : NULL;
}

static Space *space_with(pid_t pid, const char *path, uint64_t inode) {
    Space *space = space_create(modules, pid);
    space_map(space, &(Mapping){.start = BASE, .end = 2 * BASE, .inode = inode, .protection = PROT_EXEC, .path = path});
    return space;
}

static void test_readable_names(void) {
    static const char *const names[][2] = {
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.part.3.cold", "parse"},
        {"main.part", "main.part"},
        {"runtime.mallocgc", "runtime.mallocgc"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_Zbroken", "_Zbroken"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<...>::push_back"},
        {"_ZN12_GLOBAL__N_14stepEv.cold", "step"},
        {"_Z4nameB5cxx11v", "name"},
        {"_ZN1AIiEltERKS0_", "A<...>::operator<"},
        {"_ZN1AIiEptEv", "A<...>::operator->"},
        {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", "std::operator<< <...>"},
        {"_ZZ3runiENKUlidE_clEid", "run::{lambda#1}::operator()"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_ZN70_$LT$alloc..vec..Vec$LT$T$C$A$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE",
         "<alloc::vec::Vec<...> as Drop>::drop"},
        {"_RINvCs1234_3app4fillmEB2_", "app::fill::<...>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) g_assert_cmpstr(readable_name(names[i][0]), ==, names[i][1]);
    g_assert_cmpstr(shortened_name("call<fn(u8) -> u8>::f"), ==, "call<...>::f");
    g_assert_cmpstr(shortened_name("open<ended"), ==, "open<...>");
    g_autofree char *middle = g_strnfill(200, 'x'), *lengthy = g_strconcat("app::", middle, "::run", NULL);
    g_assert_cmpuint(strlen(shortened_name(lengthy)), ==, 96);
    g_assert_true(g_pattern_match_simple("app::x*x...x*x::run", shortened_name(lengthy)));
}

static void test_ownership(void) {
    g_assert_true(source_is_users_own("/home/me/app/include/core/vector.h"));
    g_assert_true(source_is_users_own("/usr/src/app/main.c"));
    g_assert_false(source_is_users_own("/opt/gcc/include/c++/13/bits/stl_vector.h"));
    g_assert_false(source_is_users_own("/opt/conda/x86_64-conda-linux-gnu/sysroot/usr/include/string.h"));
    g_assert_false(source_is_users_own("/home/me/.cargo/registry/src/index/rand-0.8.5/src/rng.rs"));
    g_assert_true(library_is_runtime("/usr/lib/x86_64-linux-gnu/libz.so.1"));
    g_assert_true(library_is_runtime("/opt/conda/lib/libstdc++.so.6"));
    g_assert_false(library_is_runtime("/home/me/lib/libcache.so"));
    g_assert_true(function_is_library("<alloc::vec::Vec<...> as core::ops::drop::Drop>::drop"));
    g_assert_false(function_is_library("<app::Tree as core::ops::drop::Drop>::drop"));
    g_assert_false(function_is_library("__solver_MOD_step"));
}

static void test_public_names(void) {
    void *library = dlopen("libc.so.6", RTLD_LAZY);
    static const char *const names[] = {"malloc", "free", "write", "puts"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpstr(name_at(self, (uintptr_t)dlsym(library, names[i]) + 4), ==, names[i]);
    const CodeAddress code = space_code(self, (uintptr_t)dlsym(library, "malloc"));
    g_assert_true(module_is_runtime(code.module));
    g_assert_false(g_array_index(module_frames(code.module, code.offset), SourceFrame, 0).users_own);
    dlclose(library);
}

static void test_vdso(void) {
    void *library = dlopen("linux-vdso.so.1", RTLD_LAZY);
    const void *function = dlsym(library, "__vdso_clock_gettime") ?: dlsym(library, "__kernel_clock_gettime");
    const CodeAddress code = space_code(self, (uintptr_t)function);
    g_assert_cmpstr(module_path(code.module), ==, "[vdso]");
    g_assert_true(module_is_runtime(code.module));
    g_assert_true(g_str_has_suffix(name_at(self, (uintptr_t)function), "clock_gettime"));
    dlclose(library);
}

static void test_own_code(void) {
    const CodeAddress code = space_code(self, (uintptr_t)test_own_code);
    uint8_t bytes[16];
    g_assert_cmpuint(module_read(code.module, code.offset, bytes, sizeof bytes), ==, sizeof bytes);
    g_assert_cmpmem(bytes, sizeof bytes, (const void *)test_own_code, sizeof bytes);
    g_assert_cmpuint(module_read(code.module, UINT64_MAX - 4, bytes, sizeof bytes), ==, 0);
    g_assert_cmpint((module_tracing_traits(code.module) & TRAIT_SANITIZED), ==,
                    dlsym(RTLD_DEFAULT, "__asan_init") != NULL);
    g_assert_null(space_code(self, 0).module);
    g_assert_null(space_data(self, (uintptr_t)__builtin_frame_address(0)).module);
}

static void test_overlapping_mappings(void) {
    Space *parent = space_with(NO_PROCESS, "/a", 0), *child = space_fork(parent, NO_PROCESS + 1);
    space_map(child, &(Mapping){.start = BASE + 0x1000, .end = BASE + 0x3000, .path = "/b"});
    space_map(child, &(Mapping){.start = BASE + 0x2000, .end = BASE + 0x5000, .path = "/c"});
    g_assert_false(space_reload(child, NO_PROCESS));
    g_assert_cmpstr(space_mapping(child, BASE + 0xfff)->path, ==, "/a");
    g_assert_cmphex(space_mapping(child, BASE + 0x1000)->end, ==, BASE + 0x2000);
    g_assert_cmpstr(space_mapping(child, BASE + 0x2000)->path, ==, "/c");
    g_assert_cmphex(space_mapping(child, BASE + 0x5000)->file_offset, ==, 0x5000);
    g_assert_null(space_mapping(child, 2 * BASE));
    g_assert_cmpstr(space_mapping(parent, BASE + 0x2000)->path, ==, "/a");
    g_assert_true(space_code(parent, BASE).module == space_code(child, BASE).module);
    space_destroy(child);
    space_destroy(parent);
}

static void test_file_of_an_ended_process(void) {
    const Mapping *mapping = space_mapping(self, (uintptr_t)test_own_code);
    const uint64_t address = BASE + (uintptr_t)test_own_code - mapping->start + mapping->file_offset;
    Space *same = space_with(NO_PROCESS, mapping->path, mapping->inode);
    Space *replaced = space_with(NO_PROCESS, mapping->path, mapping->inode + 1);
    g_assert_cmpstr(name_at(same, address), ==, "test_own_code");
    g_assert_null(name_at(replaced, address));
    g_assert_cmpstr(module_path(space_code(replaced, address).module), ==, mapping->path);
    space_destroy(replaced);
    space_destroy(same);
}

static void append_to(const char *path, const char *text) {
    FILE *file = fopen(path, "a");
    fputs(text, file);
    fclose(file);
}

static void test_perf_map(void) {
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    g_unlink(path);
    Space *space = space_with(getpid(), "//anon", 0);
    const CodeAddress code = space_code(space, BASE + 0x10);
    g_assert_cmpstr(module_path(code.module), ==, "[jit]");
    g_assert_cmpuint(module_read(code.module, code.offset, (uint8_t[1]){0}, 1), ==, 0);
    g_assert_null(g_array_index(module_frames(code.module, code.offset), SourceFrame, 0).function);
    append_to(
        path,
        "a bad\n\n100000000 100 JS:*sum app.js:3\r\n0x100000040 0x10 newer\nffffffffffffffff 2 x\n100000200 8 ha");
    g_assert_cmpstr(g_array_index(module_frames(code.module, code.offset), SourceFrame, 0).function, ==,
                    "JS:*sum app.js:3");
    g_assert_cmpstr(name_at(space, BASE + 0x4f), ==, "newer");
    g_assert_cmpstr(name_at(space, BASE + 0x50), ==, "JS:*sum app.js:3");
    g_assert_null(name_at(space, BASE + 0x100));
    append_to(path, "lf\n100000020 80 newest\n");
    g_assert_cmpstr(name_at(space, BASE + 0x200), ==, "half");
    g_assert_cmpstr(name_at(space, BASE + 0x4f), ==, "newest");
    Space *child = space_fork(space, NO_PROCESS);
    g_assert_null(name_at(child, BASE + 0x200));
    space_destroy(child);
    space_destroy(space);
    g_unlink(path);
}

/* The seed loads sum and parse, moves sum, and loads print over the start of parse. */
static void test_jitdump(void) {
    g_autofree char *bytes = NULL, *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "jit-1.dump", NULL);
    size_t size;
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "fuzz/seeds/jitdump/jit-1.dump", NULL), &bytes,
                                      &size, NULL));
    g_file_set_contents(path, bytes, size - 20, NULL);
    Space *space = space_with(NO_PROCESS, path, 0);
    space_map(space, &(Mapping){.start = 0x1000, .end = 0x4000, .protection = PROT_EXEC, .path = "//anon"});
    g_assert_cmpstr(name_at(space, 0x101f), ==, "sum");
    g_assert_cmpstr(name_at(space, 0x3000), ==, "sum");
    g_assert_cmpstr(name_at(space, 0x2000), ==, "parse");
    g_assert_null(name_at(space, 0x1020));
    g_file_set_contents(path, bytes, size, NULL);
    g_assert_cmpstr(name_at(space, 0x2000), ==, "print");
    g_assert_cmpstr(name_at(space, 0x2008), ==, "parse");
    space_destroy(space);
    g_unlink(path);
    g_rmdir(folder);
}

/* Asks every question of a file, and returns whether it has a main. */
static bool has_main(const char *path, size_t size) {
    Space *space = space_with(NO_PROCESS, path, 0);
    bool found = false;
    for (uint64_t address = BASE; address <= BASE + MIN(size, 8 * KIB); address += 8) {
        const CodeAddress code = space_code(space, address);
        const uint64_t stack[16] = {BASE + 0x1100, address};
        CodeAddress frames[8];
        const size_t depth = space_unwind(space, &(Registers){.pc = address, .known = UINT32_MAX},
                                          (const uint8_t *)stack, sizeof stack, frames, 8);
        Place *place = place_of_stack(frames, depth);
        g_assert_cmpstr(place->module, ==, path);
        found |= g_strcmp0(place->function, "main") == 0;
        schema_destroy(&place_schema, place);
        module_read(code.module, code.offset, (uint8_t[64]){0}, 64);
        module_variable(code.module, code.offset, &(Symbol){0});
        module_is_unoptimised_at(code.module, code.offset);
    }
    g_assert_false((module_tracing_traits(space_code(space, BASE).module) & TRAIT_SANITIZED));
    space_destroy(space);
    return found;
}

static bool copy_has_main(const char *bytes, size_t size) {
    g_autofree char *path = NULL;
    close(g_file_open_tmp("cpuwhy-symbols-XXXXXX", &path, NULL));
    g_assert_true(g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    const bool found = has_main(path, size);
    g_unlink(path);
    return found;
}

static void test_damaged_files(void) {
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_BUILT, "blocked-reader", NULL), &bytes, &size, NULL));
    g_assert_true(copy_has_main(bytes, size));
    for (size_t kept = 0; kept < size / 2; kept += 1 + kept / 2) g_assert_false(copy_has_main(bytes, kept));
    g_assert_false(copy_has_main("#!/bin/sh\n", 10));
    g_assert_false(has_main("/", 0));
    g_assert_false(has_main("/dev/null", 0));
    int named = 0;
    for (size_t at = 0; at + 256 <= size; at += 256) {
        g_autofree char *holed = g_memdup2(bytes, size);
        memset(holed + at, at & 256 ? 0xff : 0, 256);
        named += copy_has_main(holed, size);
    }
    g_assert_cmpint(named, >, size / 256 / 2);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    modules = modules_create();
    self = space_create(modules, getpid());
    g_assert_true(space_reload(self, getpid()));
    g_test_add_func("/symbols/readable-names", test_readable_names);
    g_test_add_func("/symbols/ownership", test_ownership);
    g_test_add_func("/symbols/public-names", test_public_names);
    g_test_add_func("/symbols/vdso", test_vdso);
    g_test_add_func("/symbols/own-code", test_own_code);
    g_test_add_func("/symbols/overlapping-mappings", test_overlapping_mappings);
    g_test_add_func("/symbols/ended-process", test_file_of_an_ended_process);
    g_test_add_func("/symbols/perf-map", test_perf_map);
    g_test_add_func("/symbols/jitdump", test_jitdump);
    g_test_add_func("/symbols/damaged-files", test_damaged_files);
    const int status = g_test_run();
    space_destroy(self);
    modules_destroy(modules);
    return status;
}
