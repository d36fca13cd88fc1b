/* The input as files, and commands run on them. */
#include "fuzz.h"

#include "linux/sysroot.h"

#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const Command diff_command, explain_command;

static char *tree;

const char *scratch_file(const GString *input) {
    static char path[32];
    static int file;
    if (!*path) snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", 0));
    g_assert_no_errno(ftruncate(file, 0));
    g_assert_no_errno(pwrite(file, input->str, input->len, 0));
    return path;
}

static int remove_below(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place) {
    return place->level ? remove(path) : 0;
}

static void empty_tree(void) {
    nftw(tree, remove_below, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_tree(void) {
    empty_tree();
    rmdir(tree);
}

static void add_file(char *entry) {
    g_autofree char *path = g_build_filename(tree, strsep(&entry, " \n"), NULL);
    if (strstr(path + strlen(tree), "..") || strlen(path) > 256) return;
    g_autofree char *directory = g_path_get_dirname(path);
    if (access(directory, F_OK) != 0) g_mkdir_with_parents(directory, 0700);
    const int file = creat(path, 0600);
    if (file < 0) return;
    dprintf(file, "%s\n", entry ?: "");
    close(file);
}

const char *scratch_tree(const GString *input) {
    if (!tree) {
        static char in_memory[] = "/dev/shm/cpuwhy-fuzz-XXXXXX"; /* ten times as fast as a disk */
        g_assert_nonnull(tree = g_mkdtemp(in_memory) ?: g_dir_make_tmp("cpuwhy-fuzz-XXXXXX", NULL));
        atexit(remove_tree);
    }
    empty_tree();
    g_auto(GStrv) entries = g_strsplit(input->str, "\n/", -1);
    for (char **entry = entries; *entry; entry++) add_file(*entry);
    return tree;
}

/* GLib's own handler would write to the stream that is being gathered. */
static void stop_at_warning(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED, const char *message,
                            void *context G_GNUC_UNUSED) {
    dprintf(STDERR_FILENO, "WARNING ** %s\n", message);
    abort();
}

int invoke(const Command *command, const char **words) {
    FILE *const output = stdout, *const errors = stderr;
    g_autofree char *printed = NULL;
    size_t length;
    g_log_set_default_handler(stop_at_warning, NULL);
    stdout = stderr = open_memstream(&printed, &length);
    const int code = command_invoke(command, g_strv_length((char **)words), (char **)words);
    fclose(stdout);
    stdout = output, stderr = errors;
    sysroot_set(NULL);
    g_assert_true(g_utf8_validate(printed, length, NULL));
    g_assert_null(strpbrk(printed, "\033\a\b\r"));
    return code;
}

void explain_or_compare(const GString *input, const char *other) {
    const char *path = scratch_file(input);
    switch (input->len % 8) {
    case 0: INVOKE(explain_command, "--json", path); break;
    case 1: INVOKE(diff_command, "-v", other, path); break;
    case 2: INVOKE(diff_command, "--markdown", "--html=/dev/null", path, other); break;
    case 3: INVOKE(diff_command, "-v", other, path, other, path); break;
    case 4: INVOKE(explain_command, path); break;
    case 5: INVOKE(explain_command, "--html=/dev/null", path); break;
    default: INVOKE(explain_command, "-v", path); break;
    }
}
