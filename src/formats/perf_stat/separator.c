#include "formats/perf_stat/separator.h"

#include "base/base.h"

#include <string.h>

#define DIGITS "0123456789"

enum { LONGEST_UNIT = 8, LONGEST_LEAD = 128, LONGEST_EVENT = 256 };

static bool is_at(const char *text, const Separator *separator) {
    return *text == *separator->text && g_str_has_prefix(text, separator->text);
}

static void blank(char *at, const Separator *separator) {
    memset(at, ' ', strlen(separator->text));
    *at = '\t';
}

static void blank_all(char *from, const char *to, const Separator *separator) {
    for (; from < to; from++)
        if (is_at(from, separator)) blank(from, separator);
}

/* After "SEP unit SEP", where the event starts; or NULL. */
static char *event_after(char *mark, const Separator *separator) {
    const size_t length = strlen(separator->text);
    char *unit = mark + length;
    for (char *end = unit; end <= unit + LONGEST_UNIT; end++) {
        if (is_at(end, separator)) return g_ascii_isalpha(end[length]) ? end + length : NULL;
        if (!g_ascii_isalpha(*end)) break;
    }
    return NULL;
}

/* After "SEP 625 SEP 50.00", the time running and its share, where that ends; or NULL. */
static char *after_running(char *at, const Separator *separator) {
    for (int field = 0; field < 2; field++) {
        if (!is_at(at, separator)) return NULL;
        at += strlen(separator->text);
        if (!g_ascii_isdigit(*at)) return NULL;
        at += strspn(at, DIGITS);
    }
    return (*at == '.' || *at == ',') && strspn(at + 1, DIGITS) == 2 ? at + 3 : NULL;
}

/* A cgroup and the spread over repeats may follow the event, whose own marks are followed by letters. */
static void cut_event(char *event, char *end, const Separator *separator) {
    const size_t length = strlen(separator->text);
    for (char *at = event; at < end; at++) {
        if (!is_at(at, separator)) continue;
        const bool spread = end[-1] == '%' && at + length + strspn(at + length, DIGITS ".,") == end - 1;
        if (spread || (at[length] == '/' && *at != '/')) blank(at, separator);
    }
}

/* Where the separator is the decimal mark too, only those that are known to separate are replaced. */
static bool cut_row(char *line, char *mark, const Separator *separator) {
    char *event = event_after(mark, separator), *end = event, *rest = NULL;
    if (!event) return false;
    while (*end && *end != ' ' && end < event + LONGEST_EVENT && !(rest = after_running(end, separator))) end++;
    const bool old_form = !*end && !separator->text[1] && strchr(":@!~^", *mark); /* it ends with the event */
    if (!rest && !old_form) return false;
    const bool decimal = g_str_equal(separator->text, ".");
    cut_event(event, end, separator);
    blank_all(decimal ? mark : line, event, separator);
    if (rest) blank_all(end, rest - 3, separator);
    if (rest) blank_all(rest, decimal ? rest + 1 : strchr(rest, '\0'), separator);
    return true;
}

static bool cut_after_value(char *line, char *mark, Separator *found) {
    Separator separator = {""};
    for (size_t i = 0; i + 1 < sizeof separator.text && mark[i] && !g_ascii_isdigit(mark[i]); i++) {
        separator.text[i] = mark[i];
        if (!separator.text[strspn(separator.text, " \t,;|")] || !cut_row(line, mark, &separator)) continue;
        *found = separator;
        return true;
    }
    return false;
}

static bool has_empty_fields(const char *line, const Separator *separator) {
    const char *text = separator->text;
    g_autofree char *four = g_strconcat(text, text, text, text, NULL);
    return *text != '.' && strstr(line, four);
}

void separator_make_plain(char *line, Separator *known) {
    for (char *at = line; *at && at < line + LONGEST_LEAD; at++) {
        const bool ends_value = (g_ascii_isdigit(*at) || *at == '>') && at[1] && !g_ascii_isdigit(at[1]);
        const bool padded = ends_value && at[1] == ' ' && at[2] == ' ';
        if (ends_value && !padded && cut_after_value(line, at + 1, known)) return;
    }
    if (*known->text && has_empty_fields(line, known)) blank_all(line, strchr(line, '\0'), known);
}
