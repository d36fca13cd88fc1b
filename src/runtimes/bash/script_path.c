#include "runtimes/bash/script_path.h"

#include "linux/sysroot.h"

#include <stdlib.h>
#include <string.h>

static const char *existing(const char *directory, const char *source) {
    g_autofree char *path = directory ? g_build_filename(directory, source, NULL) : NULL;
    g_autofree char *real = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
    return g_intern_string(real);
}

/* The environment in /proc is the one with which the shell started. */
static char *first_directory(pid_t pid) {
    g_autofree char *path = sysroot_path("/proc/%d/environ", pid), *variables = NULL;
    size_t size = 0;
    g_file_get_contents(path, &variables, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(variables + at) + 1)
        if (g_str_has_prefix(variables + at, "PWD=/")) return g_strdup(variables + at + strlen("PWD="));
    return NULL;
}

/* The shell reads its main script from descriptor 255, which its subshells close. */
const char *script_path(pid_t pid, const char *source) {
    if (*source == '/') return existing("/", source) ?: source;
    g_autofree char *open = sysroot_read_link("/proc/%d/fd/255", pid);
    g_autofree char *ending = g_canonicalize_filename(source, "/");
    if (open && g_str_has_suffix(open, ending)) return g_intern_string(open);
    g_autofree char *current = sysroot_read_link("/proc/%d/cwd", pid);
    const char *found = existing(current, source);
    g_autofree char *first = found ? NULL : first_directory(pid);
    return found ?: existing(first, source) ?: source;
}
