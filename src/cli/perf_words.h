/* perf's subcommands that are not cpuwhy's. */
#pragma once

#include <stdbool.h>

/* Whether a word is a subcommand of either tool, and so is no program unless "--" comes before it. */
bool is_subcommand(const char *word);

/* If argv[0] starts one of perf's command lines that cpuwhy spells otherwise or lacks, this runs the same thing or says
 * what is nearest, sets the exit code, and returns true. */
bool perf_words_answer(int argc, char **argv, int *exit_code);
