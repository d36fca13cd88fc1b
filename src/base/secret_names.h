/* Which options and variables hold a secret. */
#pragma once

#include "base/base.h"

/* For a name such as --db-password, AWS_SECRET_ACCESS_KEY, apiKey or X-Auth-Token, and the value given to it. */
bool name_holds_secret(const char *name, const char *value);

/* An option that takes a secret only in certain programs. */
typedef struct {
    const char *programs; /* prefixes of their names, between spaces */
    const char *option;
    bool attached_only; /* the next word is never its value */
    char after;         /* what comes before this character is a user's name; or 0 */
} SecretOption;

/* The row for this option of the program, which is a path or a name; or NULL. The word may include a value. */
const SecretOption *secret_option_of(const char *program, const char *word);

bool program_has_secret_options(const char *word);
