/* cpuwhy diff: of saved Runs, of pastes, or of commands. */
#pragma once

#include "jobs/paired_timing.h"

typedef struct {
    TimingRules rules;
    bool higher_is_better; /* of the printed figure */
    bool time_only;        /* no runs for diagnosis */
} DiffRequest;

/* Whether a word of diff's is a file to read, and not a command to run. */
bool diff_names_file(const char *word);

/* Each returns a Run with a comparison, or NULL. The files hold at least two Runs in all; the commands are two. */
Run *diff_files(char *const *paths, GError **error);
Run *diff_commands(char *const *commands, const DiffRequest *request, GError **error);
