#include "symbols/source_constants.h"

#include "base/patterns.h"
#include "symbols/source_functions.h"
#include "symbols/source_loops.h"

#include <string.h>

enum { DEEPEST_CALL = 3, MOST_FUNCTION_LINES = 40, MOST_FILE_LINES = 5000 };

#define NAME "(\\.|->|::)?\\b([A-Za-z_]\\w*)(\\()?"
#define KEYWORD                                                                                                        \
    "^(self|this|for|in|of|if|else|not|and|or|is|lambda|return|new|const|let|var|mut|true|false|True|False|None|null|" \
    "while|break|continue|range|int|long|float|double|char|unsigned|auto|\\w+_t)$"
#define ALONE "(?<![\\w.>])"
#define MEMBER "(\\.|->)"
#define PARTS "(\\[[^]]*\\]|\\.\\w+|->\\w+)*"
#define CHANGE                                                                                                    \
    "( *([-+*/|&^%:]|<<|>>|//)?=(?![=>])|\\+\\+|--|\\.(append|add\\w*|push\\w*|pop\\w*|update|remove\\w*|insert|" \
    "extend|clear|set\\w*|put\\w*|sort|delete|(un)?shift|splice|erase|emplace\\w*|discard|reverse|fill|swap)\\()"
#define DEPENDS_ON_THE_WORLD                                                                                           \
    "(?i)\\b(yield|await|global|nonlocal|go)\\b|.\\bstatic\\b(?!.*\\{$)|rand|rng|shuffle|choice|uuid|time|\\bnow|"     \
    "clock|"                                                                                                           \
    "sleep|next|read|recv|input|scan|poll|take|open|print|write|send|\\blog(ger|ging)|flush|sync\\b(?<!\\wsync)|exec|" \
    "query|fetch|system|spawn|run\\(|lock|alloc|copy|clone|<<.*<<"
#define SETS_UP "\\b(__init__|__post_init__|constructor|init|main)\\("

typedef struct {
    char *const *lines;
    GArray *checked; /* SourceFunction: those that are being called */
} Search;

static bool has(const char *text, const char *before, const char *name, const char *after) {
    g_autofree char *pattern = g_strconcat(before, name, "\\b", after, NULL);
    return strstr(text, name) && text_matches(text, pattern);
}

static bool is_changed_by(const char *code, const char *name, bool is_member) {
    return has(code, is_member ? MEMBER : ALONE, name, PARTS CHANGE) ||
           has(code, "([(,] ?&(mut )?|\\bdel |\\+\\+|--)(\\w+(\\.|->))?", name, "") ||
           (!is_member && has(code, "^(\\w+, )+", name, "[\\w, ]* :?= |^\\w+, .* = "));
}

static bool has_part_changed_by(const char *code, const char *name) {
    return has(code, ALONE, name, "(\\[[^]]*\\]|\\.\\w+|->\\w+|(?=\\.))+" CHANGE);
}

/* As a parameter, a loop's variable or a plain assignment's target. The text's first line is its function's header, or
 * empty. */
static bool is_declared_by(const char *text, const char *name) {
    return has(text, "\\A.*\\(.*\\b", name, "") ||
           has(text, "\\b(for|lambda)\\b((?! in | of )[^;:=\\n])*\\b", name, "") ||
           has(text, ALONE, name, "(, \\w+)*( :?= |\\)? ?(=>|->) |\\|)") ||
           has(text, "^[\\w:<>, ]*[\\w>](?<!return) [*&]?", name, "(\\[\\w+\\])*(;|\\(.*\\);)$");
}

static bool is_being_called(const Search *search, int line) {
    for (guint i = 0; i < search->checked->len; i++) {
        const SourceFunction *function = &g_array_index(search->checked, SourceFunction, i);
        if (function->header <= line && line <= function->end) return true;
    }
    return false;
}

/* A function that stores into anything may be doing so through another name for this one. */
static bool line_leaves_alone(const Search *search, int line, const char *name, bool is_member) {
    g_autofree char *code = code_on_line(search->lines, line);
    if (!has(code, is_member ? MEMBER : ALONE, name, "")) return true;
    const SourceFunction function = function_around(search->lines, line);
    g_autofree char *header = code_on_line(search->lines, function.header);
    const bool sets_up = !function.header || text_matches(header, SETS_UP);
    if (is_changed_by(code, name, is_member)) return sets_up && !enclosing_loop(search->lines, line);
    if (text_matches(name, "^[A-Z][A-Z_\\d]+$") || (sets_up && !enclosing_loop(search->lines, line))) return true;
    g_autofree char *around = function.header ? function_text(search->lines, function)
                                              : loop_body(search->lines, enclosing_loop(search->lines, line));
    return !has(code, "(\\bfor\\b.*|[=(,] ?&?)(\\w+(\\.|->))?", name, "(?![.(])") ||
           !text_matches(around, "\\]" CHANGE);
}

static bool is_set_up_once(const Search *search, const char *name, bool is_member) {
    for (int i = 0; search->lines[i]; i++)
        if (strstr(search->lines[i], name) && !is_being_called(search, i + 1) &&
            !line_leaves_alone(search, i + 1, name, is_member))
            return false;
    return true;
}

/* Storing into a table that it never reads leaves the same table each time. */
static bool only_fills(const char *text, const char *name) {
    return !has(text, "\\b", name, "(?!(\\[[^]]*\\])+ = )");
}

static bool is_constant(Search *search, const char *text, const char *scope);

static bool call_is_constant(Search *search, const char *name) {
    const SourceFunction function = function_named(search->lines, name);
    if (!function.header || is_being_called(search, function.header)) return true;
    if (search->checked->len >= DEEPEST_CALL || function.end - function.header > MOST_FUNCTION_LINES) return false;
    g_autofree char *text = function_text(search->lines, function);
    g_autofree char *header = code_on_line(search->lines, function.header);
    g_array_append_val(search->checked, function);
    const bool constant = is_constant(search, text + strlen(header), text);
    g_array_set_size(search->checked, search->checked->len - 1);
    return constant;
}

static bool name_is_constant(Search *search, const char *name, bool is_member, const char *text, const char *scope) {
    g_autofree char *header = g_strndup(scope, strcspn(scope, "\n"));
    const bool is_parameter = search->checked->len && !is_member && has(header, "\\(.*\\b", name, "");
    if (is_parameter) return !has_part_changed_by(text, name);
    if (!is_member && is_declared_by(scope, name)) return true;
    return (!is_changed_by(text, name, is_member) || only_fills(text, name)) && is_set_up_once(search, name, is_member);
}

/* `scope` is the text that declares its own variables. */
static bool is_constant(Search *search, const char *text, const char *scope) {
    g_autofree char *code = without_strings(text);
    const GRegex *names = pattern_compiled(NAME);
    g_autoptr(GMatchInfo) match = NULL;
    if (text_matches(code, DEPENDS_ON_THE_WORLD)) return false;
    for (g_regex_match(names, code, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *dot = g_match_info_fetch(match, 1), *name = g_match_info_fetch(match, 2);
        const bool is_called = g_match_info_get_match_count(match) > 3;
        if (text_matches(name, KEYWORD)) continue;
        if (!(is_called ? call_is_constant(search, name) : name_is_constant(search, name, *dot, code, scope)))
            return false;
    }
    return true;
}

static char *part_of(const char *text, const char *pattern) {
    const GRegex *regex = pattern_compiled(pattern);
    g_autoptr(GMatchInfo) match = NULL;
    return regex && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* The variables of the function that the line is in take new values with each call or each item. */
static bool uses_variables(const char *work, const char *caller) {
    g_autofree char *code = without_strings(work);
    g_auto(GStrv) names = g_regex_split_simple("(?:\\.\\w+|\\W)+", code, G_REGEX_RAW, 0);
    for (char **name = names; *name; name++)
        if (**name && !g_ascii_isdigit(**name) && !text_matches(*name, KEYWORD) && !is_declared_by(code, *name) &&
            is_declared_by(caller, *name))
            return true;
    return text_matches(work, "[\"'`].*[{$]|[(,] ?(self|this)[,)]");
}

/* What is changed afterwards has to be made afresh. */
static bool result_is_changed(const char *code, const char *caller) {
    g_autofree char *target = part_of(code, "^[^=(]*?(\\w+)(?:: [^=]+)? :?= ");
    return target && has_part_changed_by(caller, target);
}

char *constant_work(char *const *lines, int line, const char *callee) {
    g_autofree char *code = code_on_line(lines, line);
    if (!*code || g_strv_length((char **)lines) > MOST_FILE_LINES) return NULL;
    g_autofree char *call = callee ? g_strconcat(ALONE "((?:self\\.|this\\.)?", callee, "\\([^()]*\\))", NULL) : NULL;
    g_autofree char *work = part_of(code, call ?: "^(?!for\\b|while\\b|if\\b)[^=(]*\\w :?= (.*(?:\\)|\\]|\\}))(?:;)?$");
    if (!work || (callee && !function_named(lines, callee).header)) return NULL;
    const SourceFunction function = function_around(lines, line);
    const int loop = enclosing_loop(lines, line);
    g_autofree char *header = code_on_line(lines, loop), *body = loop_body(lines, loop);
    g_autofree char *caller =
        function.header ? function_text(lines, function) : g_strjoin("\n", "", header, body, NULL);
    g_autofree char *scope = g_strconcat("\n", work, NULL);
    g_autoptr(GArray) checked = g_array_new(false, false, sizeof(SourceFunction));
    const bool constant = !uses_variables(scope, caller) && !result_is_changed(code, caller) &&
                          is_constant(&(Search){lines, checked}, work, scope);
    return constant ? g_steal_pointer(&work) : NULL;
}
