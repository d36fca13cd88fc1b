#include "machine/text.h"

#include <string.h>

bool text_has_word(const char *text, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = text; at && length && (at = strstr(at, word)); at += length)
        if ((at == text || strchr(" \t\n,", at[-1])) && strchr(" \t\n,", at[length])) return true;
    return false;
}

char *text_selected(const char *text) {
    const char *open = text ? strchr(text, '[') : NULL;
    return open ? g_strndup(open + 1, strcspn(open + 1, "]")) : g_strdup(text);
}

int64_t number_after(const char *name, const char *prefix) {
    guint64 number;
    const bool fits = g_str_has_prefix(name, prefix) &&
                      g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, G_MAXINT, &number, NULL);
    return fits ? (int64_t)number : UNKNOWN;
}

GStrv text_lines(const char *text) {
    return g_strsplit(text ?: "", "\n", -1);
}
