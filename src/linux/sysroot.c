#include "linux/sysroot.h"

#include "linux/rooted.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES (64 * MIB) /* smaps of a very large process, whose start is still of use */
#define MAX_SNAPSHOT_FILE_BYTES MIB
#define MAX_SNAPSHOT_CPUINFO_BYTES (16 * MIB) /* for the most CPUs that Linux allows */

static char *root;

/* The path that a function's variable arguments spell. */
#define PATH_FROM(format)                         \
    ({                                            \
        va_list arguments;                        \
        va_start(arguments, format);              \
        char *whole = path_of(format, arguments); \
        va_end(arguments);                        \
        whole;                                    \
    })

G_GNUC_PRINTF(1, 0) static char *path_of(const char *format, va_list arguments) {
    g_autofree char *inner = g_strdup_vprintf(format, arguments);
    return g_strconcat(root ?: "", inner, NULL);
}

/* An absolute link in a snapshot means that machine's file, not this one's. */
static int open_below_root(const char *path) {
    if (!root) return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const int directory = open(root, O_PATH | O_CLOEXEC);
    const int file = open_in_root(directory, path + strlen(root)), cause = errno;
    close(directory);
    errno = cause;
    return file;
}

static size_t most_bytes(const char *path) {
    if (!root) return MAX_FILE_BYTES;
    return g_str_has_suffix(path, "/cpuinfo") ? MAX_SNAPSHOT_CPUINFO_BYTES : MAX_SNAPSHOT_FILE_BYTES;
}

/* g_file_get_contents would do, but for errno, which tells a hidden file from a refused one. */
static char *read_text(const char *path) {
    const int file = open_below_root(path);
    if (file < 0) return NULL;
    GString *text = g_string_new(NULL);
    char chunk[16384];
    ssize_t length = 0;
    const size_t most = most_bytes(path);
    while (text->len <= most && (length = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk))) > 0)
        g_string_append_len(text, chunk, length);
    const bool too_large = root && text->len > most;
    const int cause = too_large ? EFBIG : errno;
    close(file);
    char *result = g_string_free(text, length < 0 || too_large);
    errno = cause;
    return result ? g_strchomp(result) : NULL;
}

void sysroot_set(const char *directory) {
    g_free(root);
    root = directory ? g_canonicalize_filename(directory, NULL) : NULL;
    if (g_strcmp0(root, "/") == 0) g_clear_pointer(&root, g_free);
}

bool sysroot_is_host(void) {
    return !root;
}

char *sysroot_path(const char *format, ...) {
    return PATH_FROM(format);
}

char *sysroot_read(const char *format, ...) {
    g_autofree char *path = PATH_FROM(format);
    return read_text(path);
}

int64_t sysroot_read_integer(int64_t absent, const char *format, ...) {
    g_autofree char *path = PATH_FROM(format);
    g_autofree char *text = read_text(path);
    if (!text) return absent;
    char *end;
    const int64_t value = g_ascii_strtoll(text, &end, 10);
    return end == text ? absent : value;
}

char *sysroot_read_link(const char *format, ...) {
    g_autofree char *path = PATH_FROM(format);
    return g_file_read_link(path, NULL);
}

static int in_version_order(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *sysroot_list(const char *format, ...) {
    g_autofree char *path = PATH_FROM(format);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, in_version_order);
    return names;
}

static const char *find_value(const char *text, const char *key) {
    const size_t length = strlen(key);
    for (const char *at = text; at && (at = strstr(at, key)); at += length) {
        const char *mark = at + length + strspn(at + length, " \t");
        if (at != text && at[-1] != '\n') continue;
        if (*mark == ':' || *mark == '=') return mark + 1 + strspn(mark + 1, " \t");
        if (mark > at + length && g_ascii_isdigit(*mark)) return mark;
    }
    return "";
}

char *keyed_text(const char *text, const char *key) {
    const char *start = find_value(text, key);
    g_autofree char *value = g_strchomp(g_strndup(start, strcspn(start, "\n")));
    return *value ? g_steal_pointer(&value) : NULL;
}

int64_t keyed_integer(const char *text, const char *key) {
    const char *value = find_value(text, key);
    return g_ascii_isdigit(*value) ? g_ascii_strtoll(value, NULL, g_str_has_prefix(value, "0x") ? 16 : 10) : UNKNOWN;
}
