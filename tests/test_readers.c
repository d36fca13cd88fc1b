/* Each reader takes its seeds, among them the inputs of past faults, and a fixed series of damaged copies of them. */
#include "fuzz/fuzz.h"

#include <ftw.h>
#include <locale.h>

enum { COPIES = 400, MOST_CHANGES = 4 };

static GPtrArray *seeds;

static int add_seed(const char *path, const struct stat *status G_GNUC_UNUSED, int kind) {
    if (kind == FTW_F) g_ptr_array_add(seeds, g_strdup(path));
    return 0;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void read_copy(const Reader *reader, const char *path, int changes, GRand *random) {
    g_autofree char *bytes = NULL;
    size_t length;
    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    g_autoptr(GString) input = g_string_new_len(bytes, length);
    while (changes-- > 0) reader->mutate(input, random);
    reader->read(input);
}

static void test_reader(const void *data) {
    const Reader *reader = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) paths = seeds = g_ptr_array_new_with_free_func(g_free);
    ftw(g_test_get_filename(G_TEST_DIST, "fuzz", "seeds", reader->name, NULL), add_seed, 8);
    g_assert_cmpuint(paths->len, >, 0);
    g_ptr_array_sort(paths, by_name);
    FOR_EACH (const char, path, paths) read_copy(reader, path, 0, random);
    for (guint i = 0; i < COPIES; i++)
        read_copy(reader, paths->pdata[i % paths->len], g_rand_int_range(random, 1, MOST_CHANGES + 1), random);
}

/* A reader may keep a sysroot for as long as its process lives. */
static void test_in_own_process(const void *reader) {
    if (g_test_subprocess()) return test_reader(reader);
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_test_trap_assert_passed();
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    g_test_init(&argc, &argv, NULL);
    for (const Reader *reader = readers; reader->name; reader++) {
        g_autofree char *name = g_strconcat("/readers/", reader->name, NULL);
        g_test_add_data_func(name, reader, test_in_own_process);
    }
    return g_test_run();
}
