#include "linux/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

int spool_open(GError **error) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cpuwhy-XXXXXX", NULL);
    int spool = g_mkstemp_full(path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    if (spool >= 0) return unlink(path), spool;
    /* A container may have no folder that can be written. */
    spool = memfd_create("cpuwhy", MFD_CLOEXEC);
    if (spool < 0 || fcntl(spool, F_SETFL, O_APPEND) != 0)
        fail_errno(error, "cannot make a file in %s", g_get_tmp_dir());
    return spool;
}

bool spool_allows(int64_t size, GError **error) {
    return size <= SPOOL_MAX_BYTES ||
           fail(error, "a piped recording may have at most %d GiB; save it to a file and name that",
                (int)(SPOOL_MAX_BYTES / KIB / MIB));
}

/* Other programs need the disk too, or the memory where it is a tmpfs. */
static bool check_room(int spool, int64_t size, GError **error) {
    if (!spool_allows(size, error)) return false;
    struct statvfs disk;
    if (fstatvfs(spool, &disk) != 0 || disk.f_blocks == 0 ||
        (double)disk.f_bavail * (double)disk.f_frsize >= (double)size)
        return true;
    return fail(error, "a piped recording may take at most half of the free space in %s; set TMPDIR, or name a file",
                g_get_tmp_dir());
}

bool spool_add(int spool, const void *bytes, size_t length, GError **error) {
    if (!check_room(spool, lseek(spool, 0, SEEK_END) + (int64_t)length, error)) return false;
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
