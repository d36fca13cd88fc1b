#include "symbols/source_loops.h"

#include "base/patterns.h"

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

int line_indentation(const char *line) {
    g_autofree char *code = without_comment(line);
    int width = 0;
    for (; *line == ' ' || *line == '\t'; line++) width += *line == '\t' ? 4 : 1;
    return *code && !g_str_equal(code, "{") ? width : -1;
}

static bool starts_loop(const char *line) {
    g_autofree char *code = without_comment(line);
    return text_matches(code, "^[^\"']*\\b(for|while|until)\\b|^(\\S+: *)?(do|loop)\\b|\\bfor \\w[\\w, ()]* in \\S|"
                              "\\.(forEach|map|flatMap|filter|reduce|find|findIndex|some|every|for_each|any|position)"
                              "\\(.*(=>|->|\\||function)|\\b(forEach|flatMap|reduce)\\(\\w");
}

static bool starts_function(const char *line) {
    return text_matches(line, "^\\s*((async|pub|export) )*(def|function|func|fn|class)\\b");
}

int outer_loop(char *const *lines, int header) {
    int indent = exists(lines, header) ? line_indentation(lines[header - 1]) : 0;
    for (int line = header - 1; indent > 0 && line > MAX(header - FARTHEST_HEADER, 0); line--) {
        const int own = line_indentation(lines[line - 1]);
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
    const int indent = exists(lines, header) ? line_indentation(lines[header - 1]) : G_MAXINT;
    for (int i = header, count = 0; indent < G_MAXINT && lines[i] && count < MOST_BODY_LINES; i++) {
        const int own = line_indentation(lines[i]);
        if (own >= 0 && own <= indent) break;
        g_autofree char *code = without_comment(lines[i]);
        if (own >= 0 && strspn(code, "{}();") < strlen(code))
            g_string_append_printf(body, "%s%s", count++ ? "\n" : "", code);
    }
    return g_string_free(body, false);
}

static int mentions(const char *text, const char *name) {
    g_autofree char *escaped = g_regex_escape_string(name, -1), *pattern = g_strdup_printf("\\b%s\\b", escaped);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
    return MAX((int)g_strv_length(parts) - 1, 0);
}

bool uses_its_item(const char *header, const char *text) {
    const GRegex *declaration = pattern_compiled("\\bfor\\b(.*?)(?: in | of |:=| : | = )");
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(declaration, header, 0, &match)) return false;
    g_autofree char *declared = g_match_info_fetch(match, 1);
    g_auto(GStrv) names = g_regex_split_simple("\\W+|\\b(?:const|let|var|auto|int|long|size_t|_)\\b", declared, 0, 0);
    for (char **name = names; *name; name++)
        if (**name && mentions(text, *name) > mentions(strstr(header, "for"), *name)) return true;
    return false;
}

char *invariant_call(char *const *lines, int header, int line, const char *function) {
    g_autofree char *first = code_on_line(lines, header), *body = loop_body(lines, header),
                    *text = code_on_line(lines, line), *loop = g_strjoin("\n", first, body, NULL),
                    *name = g_regex_escape_string(function, -1),
                    *pattern = g_strdup_printf("(?<![\\w.>])(?:(?:Object|Math|Collections|std)(?:\\.|::))?%s"
                                               "\\((?:\\.\\.\\.|&)?([A-Za-z_]\\w*(?:, &?\\w+)*)\\)",
                                               name);
    const GRegex *call = pattern_compiled(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) statements = g_strsplit(body, "\n", -1);
    if (!call || g_strv_length(statements) >= MOST_BODY_LINES || !uses_its_item(first, loop) ||
        !g_regex_match(call, text, 0, &match))
        return NULL;
    g_autofree char *list = g_match_info_fetch(match, 1), *whole = g_match_info_fetch(match, 0),
                    *scanned = g_strdup_printf(" (in|of|range|:) (%s)\\b", g_strdelimit(list, ",", '|'));
    g_auto(GStrv) arguments = g_strsplit_set(list, "| &", -1);
    /* A call whose result is not used is made for its effect. Going over an argument does not change it. */
    for (char **argument = arguments; *argument; argument++)
        if (g_ascii_isalpha(**argument) && mentions(loop, *argument) > 1 + g_regex_match_simple(scanned, first, 0, 0))
            return NULL;
    return g_str_has_prefix(text, whole) && strlen(text) <= strlen(whole) + 1 ? NULL : g_steal_pointer(&whole);
}

static void add_assignments(char *const *lines, const char *text, GPtrArray *definitions) {
    const GRegex *word = pattern_compiled("(?<![\\w\"'\\\\])[A-Za-z_]\\w+");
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
        if (strlen(lines[i]) < LONGEST_LINE && g_regex_match(assignment, lines[i], 0, NULL)) {
            g_autofree char *code = without_comment(lines[i]);
            if (!g_ptr_array_find_with_equal_func(definitions, code, g_str_equal, NULL))
                g_ptr_array_add(definitions, g_steal_pointer(&code));
        }
}

void add_definitions(char *const *lines, const char *text, GPtrArray *definitions) {
    add_assignments(lines, text, definitions);
    for (guint i = 0, direct = definitions->len; i < direct; i++)
        add_assignments(lines, definitions->pdata[i], definitions);
}
