/* Saved Runs: a document that parses must not harm what diagnoses, compares or prints it. */
#include "fuzz.h"

void fuzz_run(const GString *input) {
    g_autofree char *other = g_build_filename(g_getenv("G_TEST_SRCDIR"), "runs/cache-conflict.fixed.json", NULL);
    explain_or_compare(input, other);
}
