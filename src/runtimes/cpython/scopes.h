/* The qualified names of the functions and classes in a Python source, from its indentation. */
#pragma once

#include "base/base.h"

GHashTable *python_scopes_read(const char *source);

/* "Parser.feed" for "feed", if the source defines that name on that line or below its decorators; else the name. */
const char *python_scopes_find(GHashTable *scopes, const char *name, int first_line);
