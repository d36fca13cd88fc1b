#include "runtimes/hotspot/sources.h"

#include "linux/sysroot.h"
#include "symbols/ownership.h"

enum { MOST_LEVELS_UP = 4, MOST_ROOTS = 256, MOST_DESCRIPTORS = 2048, MOST_SOURCE_BYTES = 32 * MIB };

struct JavaSources {
    pid_t pid;
    char *directory;           /* the working one; NULL until the command line has been read */
    char *main_class;          /* its file's path in a jar */
    char *main_file;           /* of `java -jar FILE` or `java FILE.java` */
    GPtrArray *roots;          /* directories that may hold packages of sources, the likeliest first */
    GHashTable *jars;          /* Jar, by path */
    GHashTable *frames;        /* SourceFrame, by the path that the package implies */
    GHashTable *is_dependency; /* by package */
};

typedef struct {
    GBytes *index; /* its central directory, in which the names stand uncompressed */
    bool is_main;
} Jar;

static void jar_destroy(void *item) {
    g_bytes_unref(((Jar *)item)->index);
    g_free(item);
}

JavaSources *java_sources_create(pid_t pid) {
    const JavaSources sources = {pid, .roots = g_ptr_array_new_with_free_func(g_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, jar_destroy),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&sources, sizeof sources);
}

void java_sources_destroy(JavaSources *sources) {
    g_free(sources->directory);
    g_free(sources->main_class);
    g_free(sources->main_file);
    g_ptr_array_unref(sources->roots);
    g_hash_table_unref(sources->jars);
    g_hash_table_unref(sources->frames);
    g_hash_table_unref(sources->is_dependency);
    g_free(sources);
}

static void add_root(JavaSources *sources, const char *directory, const char *below) {
    g_autofree char *root = g_canonicalize_filename(below, directory);
    if (sources->roots->len < MOST_ROOTS &&
        !g_ptr_array_find_with_equal_func(sources->roots, root, g_str_equal, NULL) &&
        g_file_test(root, G_FILE_TEST_IS_DIR))
        g_ptr_array_add(sources->roots, g_steal_pointer(&root));
}

/* Builds put classes some levels below the project: target/classes, build/classes/java/main, out/production/NAME. */
static void add_roots_around(JavaSources *sources, const char *path, int levels_up) {
    static const char *const usual[] = {
        ".", "src/main/java", "src", "src/test/java", "src/main/kotlin", "src/main/scala"};
    g_autofree char *directory = g_canonicalize_filename(path, sources->directory);
    for (int level = 0; level <= levels_up && strlen(directory) > 1; level++) {
        for (size_t i = level > 1; i < G_N_ELEMENTS(usual); i++) add_root(sources, directory, usual[i]);
        *MAX(strrchr(directory, '/'), directory + 1) = '\0';
    }
}

static void add_class_path(JavaSources *sources, const char *class_path) {
    g_auto(GStrv) entries = g_strsplit(class_path, ":", MOST_ROOTS);
    for (char **entry = entries; *entry; entry++) add_roots_around(sources, *entry, MOST_LEVELS_UP);
}

/* The words of one of the process's files that separates them by zeroes. */
static GPtrArray *read_words(pid_t pid, const char *name) {
    g_autofree char *path = sysroot_path("/proc/%d/%s", pid, name), *text = NULL;
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    size_t size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(text + at) + 1) g_ptr_array_add(words, g_strdup(text + at));
    return words;
}

static void take_main(JavaSources *sources, const char *word, bool is_file) {
    if (is_file) {
        sources->main_file = g_canonicalize_filename(word, sources->directory);
        add_roots_around(sources, sources->main_file, MOST_LEVELS_UP);
        return;
    }
    g_autofree char *class = g_strdelimit(g_path_get_basename(word), ".", '/'); /* after MODULE/ */
    sources->main_class = g_strconcat(class, ".class", NULL);
}

/* The launcher's options end at the first word that is neither one nor a value. */
static void read_options(JavaSources *sources, const GPtrArray *words) {
    static const char *const paths[] = {"-cp", "-classpath", "--class-path", "-p", "--module-path", NULL};
    static const char *const valued[] = {"--add-modules",   "--add-opens",           "--add-exports",
                                         "--add-reads",     "--patch-module",        "--enable-native-access",
                                         "--limit-modules", "--upgrade-module-path", NULL};
    bool is_file = false;
    for (guint i = 1; i < words->len && !sources->main_class && !sources->main_file; i++) {
        const char *word = words->pdata[i], *previous = words->pdata[i - 1];
        is_file |= g_str_equal(word, "-jar") || g_str_equal(word, "--source");
        if (g_strv_contains(paths, previous))
            add_class_path(sources, word);
        else if (g_str_has_prefix(word, "--class-path=") || g_str_has_prefix(word, "--module-path="))
            add_class_path(sources, strchr(word, '=') + 1);
        else if (!strchr("-@", *word) && !g_strv_contains(valued, previous) && !g_str_equal(previous, "--source"))
            take_main(sources, word, is_file || g_str_has_suffix(word, ".java"));
    }
}

static void read_command_line(JavaSources *sources) {
    sources->directory = sysroot_read_link("/proc/%d/cwd", sources->pid) ?: g_strdup("/");
    g_autoptr(GPtrArray) words = read_words(sources->pid, "cmdline"), variables = read_words(sources->pid, "environ");
    read_options(sources, words);
    FOR_EACH (const char, variable, variables)
        if (g_str_has_prefix(variable, "CLASSPATH=")) add_class_path(sources, strchr(variable, '=') + 1);
    add_roots_around(sources, ".", 0);
}

/* A file that is not in its package's directory may be another package's of the same name. */
static bool declares_package(const char *path, const char *package) {
    struct stat status;
    g_autofree char *text = NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MOST_SOURCE_BYTES ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_autofree char *dotted = g_strdelimit(g_strdup(package), "/", '.'), *escaped = g_regex_escape_string(dotted, -1);
    g_autofree char *pattern = g_strdup_printf("\\bpackage\\s+%s\\s*(;|$)", escaped);
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static char *find_source(const JavaSources *sources, const char *package, const char *file) {
    if (sources->main_file && g_str_equal(basename(sources->main_file), file) &&
        (!*package || declares_package(sources->main_file, package)))
        return g_strdup(sources->main_file);
    FOR_EACH (const char, root, sources->roots) {
        g_autofree char *nested = g_build_filename(root, package, file, NULL),
                        *flat = g_build_filename(root, file, NULL);
        if (g_file_test(nested, G_FILE_TEST_IS_REGULAR)) return g_steal_pointer(&nested);
        if (*package && declares_package(flat, package)) return g_steal_pointer(&flat);
    }
    return NULL;
}

/* A zip file ends with a record that gives the size of the index before it. */
static GBytes *read_index(const char *path) {
    enum { RECORD_BYTES = 22, SIZE_FIELD = 12, MOST_COMMENT_BYTES = UINT16_MAX, MOST_INDEX_BYTES = 16 * MIB };
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    const int64_t last = bytes ? (int64_t)g_mapped_file_get_length(file) - RECORD_BYTES : -1;
    for (int64_t at = last; at >= MAX(0, last - MOST_COMMENT_BYTES); at--) {
        uint32_t size;
        memcpy(&size, bytes + at + SIZE_FIELD, sizeof size);
        if (!memcmp(bytes + at, "PK\5\6", 4) && size <= MIN(at, MOST_INDEX_BYTES))
            return g_bytes_new(bytes + at - size, size);
    }
    return g_bytes_new("", 1);
}

static bool jar_holds(const Jar *jar, const char *entry) {
    size_t size;
    const void *index = g_bytes_get_data(jar->index, &size);
    return entry && size && memmem(index, size, entry, strlen(entry));
}

static bool is_same_file(const char *a, const char *b) {
    struct stat one, other;
    return a && stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* A class loader keeps its jars open, however it came by them: a wildcard, a manifest or a file of options. */
static void find_open_jars(JavaSources *sources) {
    g_autoptr(GPtrArray) descriptors = sysroot_list("/proc/%d/fd", sources->pid);
    for (guint i = 0; i < MIN(descriptors->len, MOST_DESCRIPTORS); i++) {
        const char *number = descriptors->pdata[i];
        g_autofree char *name = sysroot_read_link("/proc/%d/fd/%s", sources->pid, number);
        if (!name || !g_str_has_suffix(name, ".jar") || g_hash_table_contains(sources->jars, name)) continue;
        g_autofree char *path = sysroot_path("/proc/%d/fd/%s", sources->pid, number);
        Jar jar = {read_index(path)};
        jar.is_main = is_same_file(sources->main_file, path) || jar_holds(&jar, sources->main_class);
        g_hash_table_insert(sources->jars, g_steal_pointer(&name), g_memdup2(&jar, sizeof jar));
    }
}

static const Jar *jar_of(const JavaSources *sources, const char *entry) {
    const Jar *found = NULL;
    FOR_EACH_VALUE (const Jar, jar, sources->jars)
        if ((!found || jar->is_main) && jar_holds(jar, entry)) found = jar;
    return found;
}

/* Whether it came from a jar other than the program's own. */
static bool is_dependency(JavaSources *sources, const char *package, const char *class) {
    void *known;
    if (g_hash_table_lookup_extended(sources->is_dependency, package, NULL, &known)) return known != NULL;
    g_autofree char *entry = g_strconcat(class, ".class", NULL);
    const Jar *jar = jar_of(sources, entry) ?: (find_open_jars(sources), jar_of(sources, entry));
    const bool answer = jar && !jar->is_main;
    g_hash_table_insert(sources->is_dependency, g_strdup(package), GINT_TO_POINTER(answer));
    return answer;
}

static SourceFrame locate(JavaSources *sources, const char *class, const char *package, const char *file,
                          const char *implied) {
    if (!sources->directory) read_command_line(sources);
    g_autofree char *found = file ? find_source(sources, package, file) : NULL;
    return (SourceFrame){.file = file ? g_intern_string(found ?: implied) : NULL,
                         .users_own = found || !*package ||
                                      !(class_is_common_library(class) || is_dependency(sources, package, class))};
}

/* Both names come from the process, and must not lead out of a root. */
static bool is_plain_name(const char *class, const char *file) {
    return file && !strchr(file, '/') && *class != '/' && !strchr(class, '.');
}

void java_source_of(JavaSources *sources, const char *class, const char *file, bool is_boot, SourceFrame *frame) {
    if (!is_plain_name(class, file)) file = NULL;
    g_autofree char *package = g_strndup(class, (strrchr(class, '/') ?: class) - class);
    g_autofree char *implied = g_build_filename(package, file ?: "?", NULL);
    if (is_boot || class_is_jdk(class)) {
        *frame = (SourceFrame){.file = file ? g_intern_string(implied) : NULL};
        return;
    }
    const SourceFrame *known = g_hash_table_lookup(sources->frames, implied);
    *frame = known ? *known : locate(sources, class, package, file, implied);
    if (!known) g_hash_table_insert(sources->frames, g_steal_pointer(&implied), g_memdup2(frame, sizeof *frame));
}
