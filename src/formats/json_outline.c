#include "formats/json_outline.h"

#include <string.h>

/* Where a line opens an object as cpuwhy opens a Run, or NULL. */
static const char *start_of_run(const char *text) {
    g_autoptr(GRegex) opening =
        g_regex_new("^[ \t]*+{\\s*\"format\"\\s*:\\s*\\d+,\\s*\"version\"", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    return g_regex_match(opening, text, 0, &match) && g_match_info_fetch_pos(match, 0, &start, NULL) ? text + start
                                                                                                     : NULL;
}

static bool opens_object(const char *text) {
    return text[strspn(text, " \t\r\n")] == '{';
}

/* perf stat -j starts with a brace too, and so may the measured program's own output. */
bool json_starts_run(const char *bytes, size_t length) {
    g_autofree char *text = g_strndup(bytes, length);
    if (!opens_object(text) && !strstr(text, "\"format\"")) return false;
    if (opens_object(text) && g_regex_match_simple("\"format\"\\s*:\\s*\\d", text, G_REGEX_RAW, 0)) return true;
    return (opens_object(text) || start_of_run(text)) &&
           !g_regex_match_simple("\"(counter|metric)-value\"|counter stats for|seconds time elapsed", text,
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Line breaks stay, so that an error still names the right line. */
void json_isolate_run(GString *text) {
    const char *start = opens_object(text->str) ? NULL : start_of_run(text->str);
    if (!start) return;
    const char *fence = strstr(start, "\n```");
    if (fence) g_string_truncate(text, fence - text->str);
    for (char *at = text->str; at < start; at++)
        if (*at != '\n') *at = ' ';
}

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
