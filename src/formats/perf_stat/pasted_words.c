#include "formats/perf_stat/pasted_words.h"

#include <string.h>

#define DIGITS "0123456789"

static const struct {
    const char *from, *to;
} replacements[] = {
    {"\u00a0", " "}, {"\u202f", " "},  {"\u2009", " "}, {"\u2007", " "}, {"\u2002", " "}, {"\u2003", " "},
    {"\u3000", " "}, {"\u2019", "'"},  {"\u2018", "'"}, {"\u02bc", "'"}, {"\u2010", "-"}, {"\u2011", "-"},
    {"\u2212", "-"}, {"\u00b1", "+-"}, {"\ufeff", ""},  {"\u200b", ""},  {"&lt;", "<"},   {"&gt;", ">"},
    {"&nbsp;", " "}, {"&#39;", "'"},   {"<pre>", " "},  {"</pre>", " "}, {"<code>", " "}, {"</code>", " "},
    {"<br>", " "},   {"`", " "},       {"**", ""},      {"\\_", "_"},    {"\\#", "#"},
};

/* Copies one character, or the replacement of what starts there. */
static void clean_one(char **from, char **to) {
    const bool suspect = (guchar) * *from >= 0x80 || strchr("&<`*\\", **from);
    for (size_t i = 0; suspect && i < G_N_ELEMENTS(replacements); i++) {
        const size_t length = strlen(replacements[i].from);
        if (strncmp(*from, replacements[i].from, length) != 0) continue;
        *from += length;
        *to = mempcpy(*to, replacements[i].to, strlen(replacements[i].to));
        return;
    }
    *(*to)++ = *(*from)++;
}

void pasted_clean(char *line) {
    char *to = line;
    for (char *from = line; *from;) {
        if (from[0] == '\033' && from[1] == '[') {
            from += 2 + strspn(from + 2, DIGITS ";?");
            from += *from != '\0';
        } else if (*from == ' ' || g_ascii_isalnum(*from)) {
            *to++ = *from++;
        } else {
            clean_one(&from, &to);
        }
    }
    *to = '\0';
}

/* A comma that follows a value, and that no digit follows, is not part of a number. */
static bool is_comma_separated(const char *line) {
    if (strchr(line, ';')) return false;
    for (const char *at = line; *at && *at != '/'; at++) {
        if (*at != ',' || at == line) continue;
        const char next = at[1 + strspn(at + 1, " ")];
        if (strchr(DIGITS ">\" ", at[-1]) && (next == ',' || next == '"' || g_ascii_isalpha(next))) return true;
    }
    return false;
}

/* In "4000::cycles:u:625:50.00", where the event starts; or NULL. `mark` is at one of the colons. */
static char *event_after(const char *line, char *mark) {
    char *unit_end = mark + 1 + strspn(mark + 1, G_CSET_a_2_z G_CSET_A_2_Z);
    const bool after_value = mark > line && strchr(DIGITS ">", mark[-1]);
    return after_value && *unit_end == *mark && g_ascii_isalpha(unit_end[1]) ? unit_end + 1 : NULL;
}

/* perf stat -x takes any separator, even the colon that events have in their names. A line that holds only a metric has
 * empty fields in place of the count. */
static void separate_at_odd_mark(char *line) {
    for (char *mark = line; (mark = strpbrk(mark, ":@!~^")); mark++) {
        const char separator = *mark, *event = event_after(line, mark), *end = event;
        if (!event && strspn(mark, (char[]){separator, '\0'}) < 4) continue;
        while (end && *end && (*end != separator || g_ascii_isalpha(end[1]))) end++;
        for (char *at = line; (at = strchr(at, separator)); at++)
            if (!event || at < event || at >= end) *at = '\t';
        return;
    }
}

/* The terms of an event such as cpu/event=0x3c,umask=0/ keep their commas, and so does a quoted field. */
static void separate_fields(char *line, bool at_commas) {
    bool quoted = false;
    for (char *at = line; *at; at++) {
        if (*at == '/' && at > line && g_ascii_isalnum(at[-1])) {
            const size_t terms = strcspn(at + 1, "/ \t;");
            if (at[1 + terms] == '/') at += 1 + terms;
        }
        quoted ^= *at == '"';
        if (*at == '"' || *at == ';' || *at == '|' || (*at == ',' && at_commas && !quoted)) *at = '\t';
    }
}

/* Whether the word at `text` is the next group of digits of the last word. After a socket or a core comes the number of
 * its CPUs, which stands alone. */
static bool continues_number(const Words *words, const char *text) {
    if (words->count == 0 || strspn(text, DIGITS) != 3 || !strchr(" \t,.", text[3])) return false;
    const char *last = words->words[words->count - 1].text;
    const char *before = words->count > 1 ? words->words[words->count - 2].text : "";
    if (strchr("SN", *before) && *before && g_ascii_isdigit(before[1])) return false;
    const size_t leading = strspn(last, DIGITS);
    return leading >= 1 && leading <= 3 && *last != '0' && !last[strspn(last, DIGITS "'")];
}

void pasted_split(char *line, Words *words) {
    words->count = 0;
    if (!g_str_has_prefix(line, "+-")) line += strspn(line, ">+-"); /* the marks of mail and of patches */
    separate_at_odd_mark(line);
    words->comma_separated = is_comma_separated(line);
    separate_fields(line, words->comma_separated);
    for (char *at = line; words->count < PASTED_MAX_WORDS; at += strcspn(at, " \t")) {
        int gap = 0;
        for (; *at == ' ' || *at == '\t'; *at++ = '\0') gap += *at == '\t' ? 2 : 1;
        if (!*at) break;
        if (gap == 1 && continues_number(words, at))
            at[-1] = '\'';
        else
            words->words[words->count++] = (Word){at, gap};
    }
    for (int i = 0; i < words->count; i++) words->words[i].numeral = numeral_read(words->words[i].text);
}
