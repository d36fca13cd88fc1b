/* perf stat text: read, diagnosed, compared and printed. */
#include "fuzz.h"

#include "formats/perf_stat/reader.h"

static char *first_run_in_pieces(const GString *input, size_t piece) {
    g_autoptr(PerfStatReader) reader = perf_stat_reader_create();
    for (size_t at = 0; at < input->len; at += piece)
        if (!perf_stat_feed(reader, input->str + at, MIN(piece, input->len - at), NULL)) return NULL;
    g_autoptr(GPtrArray) runs = perf_stat_finish(reader, NULL);
    return runs ? run_to_text(runs->pdata[0]) : NULL;
}

/* Where the text is cut makes no difference, and what is saved of it opens again. */
static void check_reading(const GString *input) {
    g_autofree char *whole = first_run_in_pieces(input, input->len), *cut = first_run_in_pieces(input, 7);
    g_assert_cmpstr(whole, ==, cut);
    g_autoptr(GError) error = NULL;
    if (whole) run_destroy(run_from_text(whole, strlen(whole), &error));
    g_assert_no_error(error);
}

void fuzz_perf_stat(const GString *input) {
    g_autofree char *other = g_build_filename(g_getenv("G_TEST_SRCDIR"), "fuzz/seeds/perf_stat/aligned.txt", NULL);
    if (input->len % 8 == 7)
        check_reading(input);
    else
        explain_or_compare(input, other);
}
