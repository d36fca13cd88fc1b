#include "runtimes/cpython/names.h"

#include "linux/sysroot.h"
#include "runtimes/cpython/scopes.h"
#include "symbols/ownership.h"

#include <string.h>

enum { MOST_LAUNCHER_BYTES = 2 * KIB, MOST_SOURCE_BYTES = 4 * MIB, MOST_FILES = 1 << 16 };

typedef struct {
    const char *path; /* interned */
    char *module;     /* NULL for the user's own, and where there is none */
    bool users_own;
    GHashTable *scopes; /* read on first need */
} File;

struct PythonNames {
    pid_t pid;
    char *first_directory;
    GHashTable *files; /* by the name that Python has */
    bool runs_string;  /* python -c */
};

static void file_destroy(void *item) {
    File *file = item;
    g_free(file->module);
    g_clear_pointer(&file->scopes, g_hash_table_unref);
    g_free(file);
}

PythonNames *python_names_create(pid_t pid) {
    const PythonNames names = {pid, sysroot_read_link("/proc/%d/cwd", pid),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_destroy)};
    return g_memdup2(&names, sizeof names);
}

void python_names_destroy(PythonNames *names) {
    g_free(names->first_directory);
    g_hash_table_unref(names->files);
    g_free(names);
}

/* The program may have changed its directory before or after it loaded the file. */
static char *resolve(const PythonNames *names, const char *name) {
    if (*name == '<') return g_strdup(name);
    if (*name == '/') return strstr(name, "/./") ? g_canonicalize_filename(name, NULL) : g_strdup(name);
    g_autofree char *current = sysroot_read_link("/proc/%d/cwd", names->pid);
    const char *const directories[] = {names->first_directory, current};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *path = directories[i] ? g_canonicalize_filename(name, directories[i]) : NULL;
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR)) return g_steal_pointer(&path);
    }
    return g_strdup(name);
}

static char *source_of(const char *path, off_t most_bytes) {
    struct stat status;
    char *text = NULL;
    if (*path == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        status.st_size <= most_bytes)
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The few lines that an installer writes to bin/ for each of a package's commands. */
static bool is_launcher(const char *path) {
    g_autofree char *text = strstr(path, "/bin/") ? source_of(path, MOST_LAUNCHER_BYTES) : NULL;
    return text && strstr(text, "sys.exit(") && (strstr(text, "sys.argv[0] = ") || strstr(text, "load_entry_point"));
}

static char *module_of(const char *path) {
    if (g_str_has_prefix(path, "<frozen ")) return g_strndup(path + strlen("<frozen "), strcspn(path + 8, ">"));
    const char *inside = python_library_part(path);
    if (!inside) return NULL;
    char *module = g_strndup(inside, strlen(inside) - (g_str_has_suffix(inside, ".py") ? strlen(".py") : 0));
    if (g_str_has_suffix(module, "/__init__")) *strrchr(module, '/') = '\0';
    return g_strdelimit(module, "/", '.');
}

static File *file_named(PythonNames *names, const char *name) {
    File *file = g_hash_table_lookup(names->files, name);
    if (file) return file;
    if (g_hash_table_size(names->files) == MOST_FILES) g_hash_table_remove_all(names->files);
    g_autofree char *path = resolve(names, name);
    g_hash_table_insert(names->files, g_strdup(name), file = g_new(File, 1));
    *file = (File){g_intern_string(path), module_of(path), python_source_is_users_own(path) && !is_launcher(path)};
    return file;
}

/* Before 3.11 a code object does not know its class, but the source does. */
static const char *qualified_name(File *file, const CodeNames *code) {
    if (code->is_qualified) return code->name;
    if (!file->scopes) {
        g_autofree char *source = source_of(file->path, MOST_SOURCE_BYTES);
        file->scopes = python_scopes_read(source ?: "");
    }
    return python_scopes_find(file->scopes, code->name, code->first_line);
}

/* Code that libraries generate is in "<string>" too: the methods of a dataclass are made by __create_fn__. */
static bool is_command_line(PythonNames *names, const CodeNames *code) {
    if (!g_str_equal(code->file, "<string>")) return false;
    names->runs_string |= code->is_outermost && g_str_equal(code->name, "<module>");
    return names->runs_string && !g_str_has_prefix(code->name, "__create_fn__");
}

SourceFrame python_names_frame(PythonNames *names, const CodeNames *code) {
    File *file = file_named(names, code->file);
    const char *name = qualified_name(file, code);
    g_autofree char *dotted = g_strjoin(".", file->module ?: name, file->module ? name : NULL, NULL);
    g_autofree char *valid = g_utf8_make_valid(dotted, -1);
    return (SourceFrame){g_intern_string(valid), file->path, 0, file->users_own || is_command_line(names, code)};
}
