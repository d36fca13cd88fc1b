#pragma once

#include "metrics/glossary.h"
#include "render/terminal.h"

/* These take an array of Term. */
void render_terms(const Terminal *terminal, const GPtrArray *terms);

/* docs/glossary.md. */
void render_glossary_page(const Terminal *terminal, const GPtrArray *terms);

/* {"format": 1, "terms": [...]}, ending in a newline. The caller frees it. */
char *terms_to_text(const GPtrArray *terms);
