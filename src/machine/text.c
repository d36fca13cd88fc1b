#include "machine/text.h"

#include <string.h>

char *text_field(const char *text, const char *key) {
    const size_t length = strlen(key);
    for (const char *at = text; at && (at = strstr(at, key)); at += length) {
        const char *mark = at + length + strspn(at + length, " \t");
        if ((at != text && at[-1] != '\n') || (*mark != ':' && *mark != '=')) continue;
        g_autofree char *value = g_strstrip(g_strndup(mark + 1, strcspn(mark + 1, "\n")));
        return *value ? g_steal_pointer(&value) : NULL;
    }
    return NULL;
}

int64_t text_field_integer(const char *text, const char *key) {
    g_autofree char *value = text_field(text, key);
    if (!value || !g_ascii_isdigit(*value)) return UNKNOWN;
    return g_ascii_strtoll(value, NULL, g_str_has_prefix(value, "0x") ? 16 : 10);
}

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
