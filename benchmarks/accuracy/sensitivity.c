/* sensitivity RUN.json...: diagnoses saved Runs again with each threshold moved by 30% each way, and lists the verdicts
 * that change. The exit status is 1 if one move changes more than one. */
#include "diagnose/run/diagnose.h"
#include "linux/files.h"

#include <stdio.h>

#define MOVE 0.3

enum { MOST_CHANGES = 1 };

/* The linker takes this table, which can be written, in place of the library's. */
static const char *const names[] = {
#define THRESHOLD(name, value) #name,
#include "diagnose/run/thresholds.inc"
#undef THRESHOLD
};
double thresholds[] = {
#define THRESHOLD(name, value) (value),
#include "diagnose/run/thresholds.inc"
};

static const char *verdict_of(Run *run) {
    diagnose(run);
    const Finding *first = run->findings->len ? run->findings->pdata[0] : NULL;
    return g_intern_string(first && first->share >= NOTABLE_SHARE ? first->cause : "none");
}

static int count_changes(const GPtrArray *runs, const GPtrArray *verdicts, char **paths, size_t index, double factor) {
    const double usual = thresholds[index];
    int changes = 0;
    thresholds[index] *= factor;
    FOR_EACH (Run, run, runs) {
        const char *before = verdicts->pdata[run_index], *after = verdict_of(run);
        if (after == before) continue;
        printf("%s at %g: %s: %s, and no longer %s\n", names[index], thresholds[index], paths[run_index], after,
               before);
        changes++;
    }
    thresholds[index] = usual;
    return changes;
}

int main(int argc, char **argv) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(run_schema.destroy), verdicts = g_ptr_array_new();
    for (int i = 1; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        Run *run = file_read_run(argv[i], &error);
        if (run) g_ptr_array_add(runs, run);
        if (!run || !run->profile) {
            g_printerr("%s: %s\n", argv[i], error ? error->message : "it has no profile");
            return 2;
        }
        g_ptr_array_add(verdicts, (void *)verdict_of(run));
    }
    int most = 0, above = 0;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        const int changes = count_changes(runs, verdicts, argv + 1, i / 2, i % 2 ? 1 + MOVE : 1 - MOVE);
        most = MAX(most, changes);
        above += changes > MOST_CHANGES;
    }
    printf("%zu thresholds, %u Runs: one move changes at most %d verdicts; %d moves change more than %d\n",
           G_N_ELEMENTS(names), runs->len, most, above, MOST_CHANGES);
    return !runs->len || above;
}
