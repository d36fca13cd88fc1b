#include "formats/json_outline.h"

#include <stdbool.h>
#include <string.h>

/* These two take the opening character, and return the closing one or else the end of the text. */
static char *end_of_string(char *at) {
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';) at += at[1] ? 2 : 1;
    return at;
}

static char *end_of_array(char *at) {
    for (size_t depth = 0; *(at += strcspn(at, "\"[]")); at += *at != '\0') {
        if (*at == '"')
            at = end_of_string(at);
        else if (*at == '[')
            depth++;
        else if (--depth == 0)
            break;
    }
    return at;
}

static bool is_listed(const char *name, size_t length, const char *const *keys) {
    for (; *keys; keys++)
        if (strlen(*keys) == length && memcmp(name, *keys, length) == 0) return true;
    return false;
}

void json_empty_arrays(GString *text, const char *const *keys) {
    char *kept_end = text->str, *unmoved = text->str;
    for (char *at = text->str; (at = strchr(at, '"')); at += *at != '\0') {
        const char *name = at + 1;
        at = end_of_string(at);
        if (!*at || !is_listed(name, at - name, keys)) continue;
        char *value = at + 1 + strspn(at + 1, ": \t\r\n");
        if (*value != '[') continue;
        at = end_of_array(value);
        kept_end = (char *)memmove(kept_end, unmoved, value + 1 - unmoved) + (value + 1 - unmoved);
        unmoved = at;
    }
    g_string_erase(text, kept_end - text->str, unmoved - kept_end);
}
