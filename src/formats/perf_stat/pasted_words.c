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
    {"<br>", " "},   {"`", " "},       {"**", ""},      {"\\_", "_"},    {"\\#", "#"},    {"\\|", "/"},
    {"\u2248", "~"},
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

/* From the first slash of an event such as cpu/event=0x3c,umask=0/, the length up to the second; otherwise 0. */
static size_t length_of_terms(const char *line, const char *at) {
    if (*at != '/' || at == line || !g_ascii_isalnum(at[-1])) return 0;
    const size_t length = 1 + strcspn(at + 1, "/ \t;");
    const size_t first_term = 1 + strcspn(at + 1, "/,");
    return at[length] == '/' && (first_term == length || memchr(at, '=', length)) ? length : 0;
}

/* A comma that follows a value, and that no digit follows, is not part of a number. */
static bool is_comma_separated(const char *line) {
    if (strchr(line, ';')) return false;
    for (const char *at = line; *at; at += 1 + length_of_terms(line, at)) {
        if (*at != ',' || at == line) continue;
        const char next = at[1 + strspn(at + 1, " ")];
        if (strchr(DIGITS ">\" ", at[-1]) && (next == ',' || next == '"' || g_ascii_isalpha(next))) return true;
    }
    return false;
}

/* grep puts "a.txt:" right before the first field. */
static void separate_file_name(char *line) {
    char *colon = memrchr(line, ':', strcspn(line, ",; \t"));
    if (colon && !g_ascii_isdigit(*line) && (g_ascii_isdigit(colon[1]) || colon[1] == '<')) *colon = '\t';
}

/* The terms of an event keep their commas, and so does a quoted field. */
static void separate_fields(char *line, bool at_commas) {
    bool quoted = false;
    for (char *at = line; *at; at++) {
        at += length_of_terms(line, at);
        quoted ^= *at == '"';
        if (*at == '"' || *at == ';' || *at == '|' || (*at == ',' && at_commas && !quoted)) *at = '\t';
    }
}

/* simpleperf prints a clock as 886.008130(ms). */
static void separate_unit(char *line) {
    for (char *at = line; (at = strchr(at, '(')); at++)
        if (at > line && g_ascii_isdigit(at[-1]) && g_ascii_strncasecmp(at, "(ms)", 4) == 0) at[0] = at[3] = ' ';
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
    separate_unit(line);
    words->comma_separated = is_comma_separated(line);
    if (words->comma_separated || strchr(line, ';')) separate_file_name(line);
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
