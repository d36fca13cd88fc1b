#include "linux/rooted.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

enum { MOST_LINKS = 40 }; /* as in the kernel */

/* Moves the first name of `rest` to the end of `walked`, or puts the target of that link in its place. */
static bool step_follows_link(int root, GString *walked, GString *rest) {
    g_autofree char *name = g_strndup(rest->str, strcspn(rest->str, "/"));
    g_string_erase(rest, 0, MIN(strlen(name) + 1, rest->len));
    const size_t parent = walked->len;
    if (g_str_equal(name, ".."))
        g_string_truncate(walked, (strrchr(walked->str, '/') ?: walked->str + 1) - walked->str);
    if (!*name || g_str_equal(name, ".") || g_str_equal(name, "..")) return false;
    g_string_append_printf(walked, "/%s", name);
    char target[PATH_MAX];
    const ssize_t length = readlinkat(root, walked->str, target, sizeof target);
    if (length <= 0) return false;
    g_string_truncate(walked, *target == '/' ? 1 : parent);
    g_string_prepend_len(g_string_prepend_c(rest, '/'), target, length);
    return true;
}

static int open_by_steps(int root, const char *path) {
    g_autoptr(GString) walked = g_string_new("."), rest = g_string_new(path);
    for (int links = 0; rest->len;)
        if (step_follows_link(root, walked, rest) && ++links > MOST_LINKS) return errno = ELOOP, -1;
    return openat(root, walked->str, FLAGS | O_NOFOLLOW);
}

/* openat2 came with Linux 5.6, and older container runtimes answer a call that they do not know with EPERM. */
int open_in_root(int root, const char *path) {
    const struct open_how how = {.flags = FLAGS, .resolve = RESOLVE_IN_ROOT};
    const int file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    return file < 0 && (errno == ENOSYS || errno == EPERM) ? open_by_steps(root, path) : file;
}
