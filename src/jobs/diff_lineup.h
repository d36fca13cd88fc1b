/* The commands of a diff, spelt out for each value of a scan, and the commands that go before and after them. */
#pragma once

#include "jobs/diff.h"

typedef struct {
    Side *side; /* in the comparison's `commands` */
    char **words;
    char **setup, **prepare, **conclude, **cleanup; /* or NULL */
    char *input, *output;
} Entrant;

/* A list of Entrant, in which the commands change fastest and then the scan; or NULL. Adds their sides. */
GPtrArray *lineup_create(char *const *commands, const DiffRequest *request, Comparison *comparison, GError **error);

Variant entrant_variant(const Entrant *entrant);

/* Whether one setup and one cleanup serve them all. */
bool lineup_shares_setup(const GPtrArray *lineup);
