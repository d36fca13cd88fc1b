/* Linked into a copy of cpuwhy with --wrap. A process can end between any two looks at it, so here one look in a few
 * finds it gone. */
#include "base/base.h"

#include <stdlib.h>
#include <sys/uio.h>

enum { ONE_IN = 6 };

int __real_open64(const char *path, int flags, mode_t mode);
int __wrap_open64(const char *path, int flags, mode_t mode);
__typeof__(g_file_read_link) __real_g_file_read_link, __wrap_g_file_read_link;
__typeof__(g_dir_open) __real_g_dir_open, __wrap_g_dir_open;
__typeof__(process_vm_readv) __real_process_vm_readv, __wrap_process_vm_readv;

static bool is_gone(void) {
    return random() % ONE_IN == 0;
}

static const char *or_gone(const char *path) {
    const bool of_process = g_str_has_prefix(path, "/proc/") && g_ascii_isdigit(path[sizeof "/proc/" - 1]);
    return of_process && is_gone() ? "/proc/0/gone" : path;
}

int __wrap_open64(const char *path, int flags, mode_t mode) {
    return __real_open64(or_gone(path), flags, mode);
}

char *__wrap_g_file_read_link(const char *path, GError **error) {
    return __real_g_file_read_link(or_gone(path), error);
}

GDir *__wrap_g_dir_open(const char *path, guint flags, GError **error) {
    return __real_g_dir_open(or_gone(path), flags, error);
}

ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *here, unsigned long here_count,
                                const struct iovec *there, unsigned long there_count, unsigned long flags) {
    return __real_process_vm_readv(is_gone() ? 0 : pid, here, here_count, there, there_count, flags);
}
