#include "base/patterns.h"

#include <glib.h>

bool text_matches(const char *text, const char *pattern) {
    static GHashTable *compiled;
    if (!text) return false;
    if (!compiled) compiled = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex && (regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL)))
        g_hash_table_insert(compiled, g_strdup(pattern), regex);
    return regex && g_regex_match(regex, text, 0, NULL);
}

/* A shell's variable stands in quotes. */
char *without_strings(const char *text) {
    g_autoptr(GRegex) quoted =
        g_regex_new("\"\\$[^\"\\n]*\"(*SKIP)(*FAIL)|\"[^\"\\n]*\"|'[^'\\n]*'", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(quoted, text, -1, 0, "\"\"", 0, NULL);
}
