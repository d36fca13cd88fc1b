#include "symbols/ownership.h"

#include <string.h>

#define LIST_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(text, *prefixes)) prefixes++;
    return *prefixes != NULL;
}

static bool contains_any(const char *text, const char *const *parts) {
    while (*parts && !strstr(text, *parts)) parts++;
    return *parts != NULL;
}

bool library_is_c_runtime(const char *path) {
    return starts_with_any(basename(path), LIST_OF("[vdso]", "[vsyscall]", "ld-linux", "ld-musl", "ld-2.", "libc.so",
                                                   "libc-2.", "libm.so", "libm-2.", "libmvec.so", "libpthread"));
}

bool library_is_runtime(const char *path) {
    const char *const *languages =
        LIST_OF("libstdc++.", "libc++.", "libc++abi.", "libgcc_s", "libgomp", "libomp.", "libgfortran", "libstd-",
                "libjvm.", "libnode.", "libuv.", "libpython", "libasan.", "libtsan.", "libubsan.", "libclang_rt.");
    const char *const *directories = LIST_OF("/usr/lib/", "/usr/lib64/", "/usr/lib32/", "/lib/", "/lib64/", "/lib32/");
    const char *const *jdk = LIST_OF("libjli.so", "libjava.so", "libnio.so", "libnet.so", "libzip.so", "libjimage.so",
                                     "libverify.so", "libjsvml.so", "libsimdsort.so");
    return library_is_c_runtime(path) || starts_with_any(basename(path), languages) ||
           starts_with_any(basename(path), jdk) || python_library_part(path) ||
           (starts_with_any(path, directories) && strstr(basename(path), ".so"));
}

static bool is_javascript_library(const char *path) {
    return g_str_has_prefix(path, "node:") ||
           contains_any(path, LIST_OF("/node_modules/", "/usr/share/nodejs/", "-linux-gnu/nodejs/", "/.yarn/"));
}

bool source_is_users_own(const char *path) {
    if (is_javascript_library(path)) return false;
    const char *const *headers = LIST_OF("/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/gcc/",
                                         "/lib/gcc-cross/", "/lib/clang/", "-conda-linux-gnu/");
    const char *const *runtimes = LIST_OF("/sysdeps/", "/glibc-", "/libstdc++-v3/", "/libgcc/", "/libsanitizer/",
                                          "/rustc/", "/rustc-1.", "/rustlib/", "/rust/deps/", "library/core/src/",
                                          "library/alloc/src/", "library/std/src/", "/usr/lib/go", "/usr/local/go/");
    const char *const *packages =
        LIST_OF("cargo/registry/", "cargo/git/", "/pkg/mod/", "/_deps/", "/vcpkg_installed/", "/.conan");
    return !contains_any(path, headers) && !contains_any(path, runtimes) && !contains_any(path, packages);
}

bool class_is_jdk(const char *name) {
    return starts_with_any(name, LIST_OF("java/", "javax/", "jdk/", "sun/", "com/sun/"));
}

bool class_is_common_library(const char *name) {
    return starts_with_any(
        name, LIST_OF("kotlin/", "kotlinx/", "scala/", "groovy/", "org/codehaus/", "clojure/lang/", "jakarta/",
                      "org/apache/", "org/springframework/", "org/hibernate/", "org/eclipse/", "org/slf4j/",
                      "org/junit/", "org/json/", "org/yaml/", "org/postgresql/", "org/sqlite/", "org/h2/", "com/mysql/",
                      "com/zaxxer/", "com/google/common/", "com/google/gson/", "com/google/protobuf/", "com/fasterxml/",
                      "io/netty/", "io/grpc/", "io/vertx/", "reactor/", "okhttp3/", "okio/", "ch/qos/logback/"));
}

bool program_is_python(const char *path) {
    const char *name = basename(path), *version = name + strlen("python");
    return g_str_has_prefix(name, "python") && !version[strspn(version, "0123456789.dmt")];
}

bool program_is_node(const char *path) {
    const char *name = basename(path), *version = name + strlen("node");
    return g_str_equal(name, "nodejs") || (g_str_has_prefix(name, "node") && !version[strspn(version, "-0123456789")]);
}

const char *python_library_part(const char *path) {
    const char *part = NULL, *parent = "";
    for (const char *name = path, *end; (end = strchr(name, '/')); parent = name, name = end + 1) {
        const bool is_standard = starts_with_any(parent, LIST_OF("lib/", "lib64/")) &&
                                 g_str_has_prefix(name, "python3") &&
                                 strspn(name + 7, "0123456789.tzip") + 7 == (size_t)(end - name);
        const bool is_egg = end - name > 4 && g_str_has_prefix(end - 4, ".egg/");
        if (is_standard || is_egg || starts_with_any(name, LIST_OF("site-packages/", "dist-packages/"))) part = end + 1;
    }
    return part;
}

bool python_source_is_users_own(const char *path) {
    if (*path == '<') return starts_with_any(path, LIST_OF("<stdin", "<python-input-", "<ipython-input-"));
    return !python_library_part(path);
}

bool program_is_shell(const char *path) {
    return g_strv_contains(LIST_OF("bash", "dash", "sh"), basename(path));
}

/* For a function with no file, bash gives a word in its place. */
bool script_is_users_own(const char *path) {
    return strpbrk(path, "/.") &&
           !starts_with_any(path, LIST_OF("/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/", "/bin/", "/sbin/",
                                          "/lib/", "/etc/profile", "/etc/bash"));
}

static bool is_under(const char *path, const char *directory) {
    return directory && g_str_has_prefix(path, directory) && path[strlen(directory)] == '/';
}

/* Go reserves the import paths whose first element has no dot, except for the main module's. */
bool go_source_is_standard(const char *path, const GoPaths *paths) {
    if (!g_str_has_prefix(path, paths->library_root)) return false;
    const char *package = path + strlen(paths->library_root);
    if (is_under(package, "cmd")) return false;
    if (*paths->library_root) return true;
    return *package != '/' && package[strcspn(package, "./")] == '/' && !is_under(package, paths->main_module) &&
           !is_under(package, "command-line-arguments") && !is_under(package, "_");
}

/* A dependency's directory is named module@version, in the module cache and with -trimpath alike. */
static bool has_module_version(const char *path) {
    for (const char *at = path; (at = strstr(at, "@v")); at++)
        if (g_ascii_isdigit(at[2]) && at[2 + strspn(at + 2, "0123456789")] == '.') return true;
    return false;
}

bool go_source_is_users_own(const char *path, const GoPaths *paths) {
    return !go_source_is_standard(path, paths) && !has_module_version(path) && !strstr(path, "/vendor/") &&
           !starts_with_any(basename(path), LIST_OF("<autogenerated>", "_cgo_", "_testmain.go"));
}

bool function_is_library(const char *name) {
    if (strstr(name, "_MOD_")) return false; /* gfortran puts underscores before the procedures of a module */
    /* A Rust trait's method is the user's if the type is: <Type as Trait>::method. */
    const char *owner = name + strspn(name, "<&");
    return g_str_has_suffix(name, "@plt") || g_str_equal(name, "_start") ||
           starts_with_any(
               owner, LIST_OF("std::", "core::", "alloc::", "hashbrown::", "__", "operator new", "operator delete"));
}
