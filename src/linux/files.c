#include "linux/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 65536 };

sigset_t signals_hold(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void signals_release(const sigset_t *before) {
    sigset_t too_large;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    sigtimedwait(&too_large, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static bool is_open_as(int descriptor, const struct stat *file) {
    struct stat open_file;
    return fstat(descriptor, &open_file) == 0 && open_file.st_dev == file->st_dev && open_file.st_ino == file->st_ino;
}

bool file_is_written_in_place(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 &&
           (!S_ISREG(file.st_mode) || is_open_as(STDOUT_FILENO, &file) || is_open_as(STDERR_FILENO, &file));
}

char *file_through_links(const char *path) {
    return realpath(path, NULL) ?: g_strdup(path);
}

bool file_check_writable(const char *path, GError **error) {
    if (!*path) return fail(error, "cannot write a file with an empty name");
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) return fail(error, "cannot write %s: it is a directory", path);
    if (access(path, W_OK) != 0 && errno != ENOENT) return fail_errno(error, "cannot write %s", path);
    if (file_is_written_in_place(path)) return true;
    g_autofree char *target = file_through_links(path);
    g_autofree char *trial = g_strconcat(target, ".XXXXXX", NULL);
    HOLD_SIGNALS();
    const int file = g_mkstemp(trial);
    if (file < 0) return fail_errno(error, "cannot write %s", path);
    close(file);
    unlink(trial);
    return true;
}

static bool write_in_place(const char *path, const char *bytes, size_t length, GError **error) {
    FILE *file = fopen(path, "ae");
    if (!file) return fail_errno(error, "cannot write %s", path);
    const bool whole = fwrite(bytes, 1, length, file) == length;
    return (fclose(file) == 0 && whole) || fail_errno(error, "cannot write %s", path);
}

bool file_replace(const char *path, const char *bytes, size_t length, GError **error) {
    if (file_is_written_in_place(path)) return write_in_place(path, bytes, length, error);
    g_autofree char *target = file_through_links(path);
    struct stat old;
    const int mode = stat(target, &old) == 0 ? (int)(old.st_mode & 0777) : 0666;
    HOLD_SIGNALS();
    return g_file_set_contents_full(target, bytes, length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, mode, error);
}

/* `*length` becomes the bytes that are left at the start of the piece: half of a pair of surrogates. iconv would load
 * a library. */
static bool take_utf16(const char *encoding, char *piece, size_t *length, PieceReader take, void *context,
                       GError **error) {
    g_autofree gunichar2 *units = memcpy(g_malloc(*length + 1), piece, *length);
    const glong count = (glong)(*length / sizeof *units);
    const bool big_endian = g_str_has_suffix(encoding, "BE");
    for (glong i = 0; i < count; i++)
        units[i] = (big_endian ? GUINT16_FROM_BE(units[i]) : GUINT16_FROM_LE(units[i])) ?: ' ';
    glong units_used, written;
    g_autofree char *text = g_utf16_to_utf8(units, count, &units_used, &written, NULL);
    const size_t used = units_used * sizeof *units;
    if (!text) return fail(error, "it starts as UTF-16 text, and does not go on as such");
    memmove(piece, piece + used, *length -= used);
    return take(context, text, written, error);
}

static bool take_pieces(FILE *file, PieceReader take, void *context, GError **error) {
    char piece[PIECE_BYTES];
    size_t length = fread(piece, 1, 3, file);
    const char *wide = length < 2                      ? NULL
                       : !memcmp(piece, "\xff\xfe", 2) ? "UTF-16LE"
                       : !memcmp(piece, "\xfe\xff", 2) ? "UTF-16BE"
                                                       : NULL;
    const size_t mark = wide ? 2 : length == 3 && !memcmp(piece, "\ufeff", 3) ? 3 : 0;
    memmove(piece, piece + mark, length -= mark);
    do {
        length += fread(piece + length, 1, sizeof piece - length, file);
        if (!(wide ? take_utf16(wide, piece, &length, take, context, error) : take(context, piece, length, error)))
            return false;
        if (!wide) length = 0;
    } while (!feof(file) && !ferror(file));
    return true;
}

bool file_read_pieces(const char *path, PieceReader take, void *context, GError **error) {
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    if (!file) return fail_errno(error, "cannot read %s", path);
    bool good = take_pieces(file, take, context, error);
    if (!good) g_prefix_error(error, "%s: ", file_label(path));
    if (good && ferror(file)) good = fail_errno(error, "cannot read %s", path);
    if (file != stdin) fclose(file);
    return good;
}

const char *file_label(const char *path) {
    return g_str_equal(path, "-") ? "standard input" : path;
}

bool file_gather_document(void *text, const char *bytes, size_t length, GError **error) {
    if (((GString *)text)->len + length > RUN_MAX_BYTES)
        return fail(error, "a document may have at most %d MiB", (int)(RUN_MAX_BYTES / MIB));
    g_string_append_len(text, bytes, length);
    return true;
}

GString *file_read_document(const char *path, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    return file_read_pieces(path, file_gather_document, text, error) ? g_steal_pointer(&text) : NULL;
}

Run *file_read_run(const char *path, GError **error) {
    g_autoptr(GString) text = file_read_document(path, error);
    Run *run = text ? run_from_text(text->str, text->len, error) : NULL;
    if (text && !run) g_prefix_error(error, "%s: ", file_label(path));
    return run;
}
