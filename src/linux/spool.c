#include "linux/spool.h"

#include <errno.h>
#include <unistd.h>

static bool write_whole(int copy, const char *bytes, size_t length, GError **error) {
    for (ssize_t written; length; bytes += written, length -= written)
        if ((written = TEMP_FAILURE_RETRY(write(copy, bytes, length))) < 0)
            return fail_errno(error, "cannot copy it to %s", g_get_tmp_dir());
    return true;
}

static bool copy_rest(int descriptor, int copy, GError **error) {
    char piece[64 * KIB];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(descriptor, piece, sizeof piece)));) {
        if (got < 0) return fail_errno(error, "cannot read it");
        if (!write_whole(copy, piece, got, error)) return false;
    }
    return true;
}

int spool_input(const void *start, size_t length, int descriptor, GError **error) {
    g_autofree char *name = NULL;
    const int copy = g_file_open_tmp("cpuwhy-XXXXXX", &name, error);
    if (copy < 0) return -1;
    unlink(name);
    if (write_whole(copy, start, length, error) && copy_rest(descriptor, copy, error)) {
        lseek(copy, 0, SEEK_SET);
        return copy;
    }
    close(copy);
    return -1;
}
