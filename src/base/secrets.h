/* Takes passwords, tokens and keys out of command lines, so that a report can be shared. Each becomes "***".
 * CPUWHY_KEEP_SECRETS=1 in the environment leaves them in. */
#pragma once

#include "base/base.h"

/* A command's words, or NAME=value assignments, in a list that owns them. A word may itself be a script. */
void secrets_mask_words(GPtrArray *words);

/* A line as a shell would read it. The caller frees the result, which is NULL for NULL. */
char *secrets_masked(const char *line);
