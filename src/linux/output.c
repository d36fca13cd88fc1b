#include "linux/output.h"

#include "linux/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A device such as /dev/null can take both. */
static bool is_stdout(int descriptor) {
    struct stat ours, standard;
    return fstat(descriptor, &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 && !S_ISCHR(ours.st_mode) &&
           ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

bool output_open(Output *output, const char *path, GError **error) {
    const bool standard = g_str_equal(path, "-");
    *output =
        (Output){-1, standard || file_is_written_in_place(path), .path = g_strdup(standard ? "standard output" : path)};
    if (!standard && !file_check_writable(path, error)) return false;
    if (!output->in_place) return true;
    output->descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                  : open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (output->descriptor < 0) return fail_errno(error, "cannot write %s", output->path);
    output->takes_stdout = standard || is_stdout(output->descriptor);
    return !isatty(output->descriptor) || fail(error, "%s is a terminal, and a recording is not text", output->path);
}

bool output_begin(Output *output, GError **error) {
    if (output->in_place) return true;
    output->target = file_through_links(output->path);
    output->draft = g_strconcat(output->target, ".XXXXXX", NULL);
    output->descriptor = g_mkstemp_full(output->draft, O_WRONLY | O_CLOEXEC, 0600);
    return output->descriptor >= 0 || fail_errno(error, "cannot write %s", output->path);
}

bool output_commit(Output *output, GError **error) {
    if (output->in_place) return true;
    g_autofree char *draft = g_steal_pointer(&output->draft), *old = g_strconcat(output->target, ".old", NULL);
    struct stat file;
    if (stat(output->target, &file) == 0 && file.st_size > 0) {
        if (rename(output->target, old) != 0)
            return fail_errno(error, "the recording is in %s, since %s cannot be kept as %s", draft, output->path, old);
        output->kept = g_strconcat(g_file_test(output->path, G_FILE_TEST_IS_SYMLINK) ? output->target : output->path,
                                   ".old", NULL);
    }
    return rename(draft, output->target) == 0 ||
           fail_errno(error, "the recording is in %s, since it cannot be named %s", draft, output->path);
}

void output_close(Output *output) {
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->descriptor >= 0 && output->draft) unlink(output->draft);
    g_free(output->path);
    g_free(output->target);
    g_free(output->draft);
    g_free(output->kept);
}
