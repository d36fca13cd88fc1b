#include "base/patterns.h"

GRegex *pattern_compiled(const char *pattern) {
    static GHashTable *compiled;
    if (!compiled) compiled = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex && (regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL)))
        g_hash_table_insert(compiled, g_strdup(pattern), regex);
    return regex;
}

bool text_matches(const char *text, const char *pattern) {
    const GRegex *regex = text ? pattern_compiled(pattern) : NULL;
    return regex && g_regex_match(regex, text, 0, NULL);
}

/* A shell's variable stands in quotes. */
char *without_strings(const char *text) {
    const GRegex *quoted = pattern_compiled("\"\\$[^\"\\n]*\"(*SKIP)(*FAIL)|\"[^\"\\n]*\"|'[^'\\n]*'");
    return g_regex_replace_literal(quoted, text, -1, 0, "\"\"", 0, NULL);
}
