/* cpuwhy diff: of saved Runs, of pastes, or of commands. */
#pragma once

#include "jobs/paired_timing.h"

/* Each list is ended by NULL, and has no entry, one for all commands, or one for each. */
typedef struct {
    TimingRules rules;
    double limit;          /* of the gate, or NAN */
    bool higher_is_better; /* of the printed figure */
    bool time_only;        /* no runs for diagnosis */
    const GPtrArray *scan; /* ScanAxis */
    const char *const *names, *const *setup, *const *prepare, *const *conclude, *const *cleanup;
    const char *shell;          /* "none" to split the commands into words; NULL for sh */
    const char *input, *output; /* as in a Variant */
} DiffRequest;

/* Whether a word of diff's is a file to read, and not a command to run. */
bool diff_names_file(const char *word);

/* Each returns a Run with a comparison, or NULL. The files hold at least two Runs in all, and only the request's limit
 * and measure apply to them. */
Run *diff_files(char *const *paths, const DiffRequest *request, GError **error);
Run *diff_commands(char *const *commands, const DiffRequest *request, GError **error);
