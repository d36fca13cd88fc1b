#include "linux/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_open_as(int descriptor, const struct stat *file) {
    struct stat open_file;
    return fstat(descriptor, &open_file) == 0 && open_file.st_dev == file->st_dev && open_file.st_ino == file->st_ino;
}

static bool is_written_in_place(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 &&
           (!S_ISREG(file.st_mode) || is_open_as(STDOUT_FILENO, &file) || is_open_as(STDERR_FILENO, &file));
}

static char *through_links(const char *path) {
    return realpath(path, NULL) ?: g_strdup(path);
}

bool file_check_writable(const char *path, GError **error) {
    if (!*path) return fail(error, "cannot write a file with an empty name");
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) return fail(error, "cannot write %s: it is a directory", path);
    if (access(path, W_OK) != 0 && errno != ENOENT) return fail_errno(error, "cannot write %s", path);
    if (is_written_in_place(path)) return true;
    g_autofree char *target = through_links(path);
    g_autofree char *trial = g_strconcat(target, ".XXXXXX", NULL);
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
    if (is_written_in_place(path)) return write_in_place(path, bytes, length, error);
    g_autofree char *target = through_links(path);
    struct stat old;
    const int mode = stat(target, &old) == 0 ? (int)(old.st_mode & 0777) : 0666;
    return g_file_set_contents_full(target, bytes, length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, mode, error);
}

bool file_read_pieces(const char *path, PieceReader take, void *context, GError **error) {
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    if (!file) return fail_errno(error, "cannot read %s", path);
    char piece[65536];
    bool good = true;
    for (size_t length; good && (length = fread(piece, 1, sizeof piece, file)) > 0;)
        good = take(context, piece, length, error);
    if (!good) g_prefix_error(error, "%s: ", file_label(path));
    if (good && ferror(file)) good = fail_errno(error, "cannot read %s", path);
    if (file != stdin) fclose(file);
    return good;
}

const char *file_label(const char *path) {
    return g_str_equal(path, "-") ? "standard input" : path;
}

bool file_gather_document(void *text, const char *bytes, size_t length, GError **error) {
    const size_t mark = ((GString *)text)->len == 0 && length >= 3 && memcmp(bytes, "\ufeff", 3) == 0 ? 3 : 0;
    return g_string_append_len(text, bytes + mark, length - mark)->len <= RUN_MAX_BYTES ||
           fail(error, "a document may have at most %d MiB", (int)(RUN_MAX_BYTES / MIB));
}

Run *file_read_run(const char *path, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (!file_read_pieces(path, file_gather_document, text, error)) return NULL;
    Run *run = run_from_text(text->str, text->len, error);
    if (!run) g_prefix_error(error, "%s: ", file_label(path));
    return run;
}
