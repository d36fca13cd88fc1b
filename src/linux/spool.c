#include "linux/spool.h"

#include <errno.h>
#include <unistd.h>

int spool_open(GError **error) {
    g_autofree char *name = NULL;
    const int spool = g_file_open_tmp("cpuwhy-XXXXXX", &name, error);
    if (spool >= 0) unlink(name);
    return spool;
}

bool spool_add(int spool, const void *bytes, size_t length, GError **error) {
    lseek(spool, 0, SEEK_END);
    for (ssize_t written; length; bytes = (const char *)bytes + written, length -= written)
        if ((written = TEMP_FAILURE_RETRY(write(spool, bytes, length))) < 0)
            return fail_errno(error, "cannot copy it to %s", g_get_tmp_dir());
    return lseek(spool, 0, SEEK_SET) == 0;
}

bool spool_add_rest(int spool, int descriptor, GError **error) {
    char piece[64 * KIB];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(descriptor, piece, sizeof piece)));) {
        if (got < 0) return fail_errno(error, "cannot read it");
        if (!spool_add(spool, piece, got, error)) return false;
    }
    return true;
}
