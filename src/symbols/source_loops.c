#include "symbols/source_loops.h"

#include <string.h>

enum {
    LONGEST_LINE = 240,
    MOST_BODY_LINES = 16,
    FARTHEST_HEADER = 200,
    MOST_DEFINITIONS = 6,
    MOST_LINES_SEARCHED = 20000
};

static bool exists(char *const *lines, int line) {
    for (int i = 0; i < line; i++)
        if (!lines[i]) return false;
    return line > 0;
}

/* A comment's mark inside a string is no comment. */
static char *without_comment(const char *line) {
    char quote = 0;
    const char *at = line;
    for (; *at && at - line < LONGEST_LINE; at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
        else if (!quote && (at == line || g_ascii_isspace(at[-1])) &&
                 (*at == '#' || g_str_has_prefix(at, "/*") ||
                  (g_str_has_prefix(at, "//") &&
                   (at == line || g_ascii_isspace(at[-2 + (at == line + 1)]) || strchr(";{})", at[-2])))))
            break;
    }
    return g_strstrip(g_utf8_make_valid(line, at - line));
}

char *code_on_line(char *const *lines, int line) {
    return without_comment(exists(lines, line) ? lines[line - 1] : "");
}

/* -1 for a line with no code, or only a brace, which may stand anywhere. */
static int indentation(const char *line) {
    g_autofree char *code = without_comment(line);
    int width = 0;
    for (; *line == ' ' || *line == '\t'; line++) width += *line == '\t' ? 4 : 1;
    return *code && !g_str_equal(code, "{") ? width : -1;
}

static bool starts_loop(const char *line) {
    g_autofree char *code = without_comment(line);
    return g_regex_match_simple("^[^\"']*\\b(for|while|until)\\b|^(\\S+: *)?(do|loop)\\b|\\bfor \\w[\\w, ()]* in \\S|"
                                "\\.(forEach|map|flatMap|filter|reduce|find|findIndex|some|every|for_each|any|position)"
                                "\\(.*(=>|->|\\||function)",
                                code, 0, 0);
}

static bool starts_function(const char *line) {
    return g_regex_match_simple("^\\s*((async|pub|export) )*(def|function|func|fn|class)\\b", line, G_REGEX_RAW, 0);
}

int outer_loop(char *const *lines, int header) {
    int indent = exists(lines, header) ? indentation(lines[header - 1]) : 0;
    for (int line = header - 1; indent > 0 && line > MAX(header - FARTHEST_HEADER, 0); line--) {
        const int own = indentation(lines[line - 1]);
        if (own < 0 || own >= indent) continue;
        if (starts_function(lines[line - 1])) return 0;
        if (starts_loop(lines[line - 1])) return line;
        indent = own;
    }
    return 0;
}

int enclosing_loop(char *const *lines, int line) {
    return exists(lines, line) && starts_loop(lines[line - 1]) ? line : outer_loop(lines, line);
}

char *loop_body(char *const *lines, int header) {
    GString *body = g_string_new(NULL);
    const int indent = exists(lines, header) ? indentation(lines[header - 1]) : G_MAXINT;
    for (int i = header, count = 0; indent < G_MAXINT && lines[i] && count < MOST_BODY_LINES; i++) {
        const int own = indentation(lines[i]);
        if (own >= 0 && own <= indent) break;
        g_autofree char *code = without_comment(lines[i]);
        if (own >= 0 && strspn(code, "{}();") < strlen(code))
            g_string_append_printf(body, "%s%s", count++ ? "\n" : "", code);
    }
    return g_string_free(body, false);
}

void add_definitions(char *const *lines, const char *text, GPtrArray *definitions) {
    g_autoptr(GRegex) word = g_regex_new("(?<![\\w\"'\\\\])[A-Za-z_]\\w+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(word, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        g_string_append_printf(names, "%s%s", names->len ? "|" : "", name);
    }
    g_autofree char *pattern = g_strdup_printf(
        "(?:\\b(?:%s)(?:\\[\\])? *:?=[^=]|regex +(?:%s)[({]|regcomp\\(&(?:%s)\\b)", names->str, names->str, names->str);
    g_autoptr(GRegex) assignment = names->len ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    for (int i = 0; assignment && lines[i] && i < MOST_LINES_SEARCHED && definitions->len < MOST_DEFINITIONS; i++)
        if (strlen(lines[i]) < LONGEST_LINE && g_regex_match(assignment, lines[i], 0, NULL))
            g_ptr_array_add(definitions, without_comment(lines[i]));
}
