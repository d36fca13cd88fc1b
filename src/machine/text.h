/* Picking values out of the text of /proc and /sys. Any text may be NULL, and the caller frees what is returned. */
#pragma once

#include "base/base.h"

/* Whether a word is among those that white space or commas separate. */
bool text_has_word(const char *text, const char *word);

/* "madvise" from "always [madvise] never"; other text as it is. */
char *text_selected(const char *text);

/* 12 for "cpu12" and the prefix "cpu"; UNKNOWN for any other form. */
int64_t number_after(const char *name, const char *prefix);

/* The lines of a text. Unlike g_strsplit, this takes NULL. */
GStrv text_lines(const char *text);
