#include "diagnose/run/loop_shape.h"

#include "base/patterns.h"
#include "diagnose/run/thresholds.h"

#include <string.h>

/* A star or a slash between two operands has a space on both sides or on neither. */
#define ARITHMETIC "[\\w)\\]]( (\\*\\*?|//?|%|\\^|<<|>>)=? |[*/%^])[\\w(]|\\b(sqrt|sin|cos|exp|log|pow|hypot|fma)f?\\("
#define CONSTANT \
    "(-?\\d|['\"]|(NULL|nullptr|null|nil|None|undefined|true|false|True|False|[A-Z][A-Z_\\d]+)\\b|[\\w.>-]*\\bend\\b)"
#define EQUALITY                                                                        \
    "[=!]==?+ *+(\"?\\$|(?!" CONSTANT                                                   \
    ")[\\w*&(])|\\.(equals\\w*|compareTo|startswith|startsWith)\\((?!\")|\\b(str|strn|" \
    "strcase|mem)cmp\\(|\\b(Equal|EqualFold)\\("

/* Each comparison then gives a result of its own, as in a table of edit distances. */
#define STORES_COMPARISON                                                                                        \
    "^[\\w.]+(\\[[^]]+\\])+ [-+]?= .*[=!]=|[=!]= [^?]+\\? -?\\d+ : -?\\d|[-+*] \\([^()]+[=!]= [^()]+\\)|\\d if " \
    "[^=]+[=!]= .* else -?\\d"

/* Each element is compared with the one before it, and so with no key. */
#define COMPARES_NEIGHBOURS                                                                                         \
    "(?s)([\\w*.\\[\\]]++) [=!]==? (\\w+)\\b.*\\b\\2 = \\1(?![\\w.\\[])|(\\w+)\\[(\\w+)\\] [=!]==? \\3\\[\\4 [-+] " \
    "1\\]"

/* It tries one name or number after another, until one is free. */
#define UNTIL_FREE "^(while|for)\\b(?!(?<=for)[][\\w, ()&*]+ in ).*( in |\\.(has|contains\\w*|count|exists)\\()"

/* No item is spread or made by a comprehension. */
#define OVER_A_LITERAL                                                         \
    "^for\\b[^;]*?( in | of | : )&?[[({](?!.*(\\bfor\\b|\\.\\.))(?!\\*)((?!, " \
    "\\*)[^][(){}])*,((?!\\*\\w)[^][(){}])*[])}]\\)? ?[:{]?$"

static bool uses_outer_variable(const SourceLoop *loop) {
    const GRegex *declared = pattern_compiled("\\bfor\\b[ (]*(?:[\\w:]+ )?\?(\\w+) *(?::?=|,| in )");
    g_autoptr(GMatchInfo) match = NULL;
    if (!loop->outer->len || !g_regex_match(declared, loop->outer->pdata[0], 0, &match)) return false;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *use = g_strdup_printf(
        "\\bfor\\b.*((=|<|<=|-|range\\(|, |\\[:?|\\.\\.=?) ?%s\\b(?![\\]\\[.])|\\[:%s\\]|\\(?%s( \\+ 1\\)?)?\\.\\.)",
        name, name, name);
    const GRegex *body = pattern_compiled("\\bfor ?(\\((?:[^()]++|(?1))*\\))\\K .*;$");
    g_autofree char *header = g_regex_replace_literal(body, loop->header, -1, 0, "", 0, NULL);
    return text_matches(header, use);
}

static size_t count_lines(const char *text) {
    size_t count = *text != '\0';
    for (; *text; text++) count += *text == '\n';
    return count;
}

LoopShape loop_shape(const HotPath *path) {
    const SourceLoop *loop = path->loop;
    const char *own = path->where && !place_equal(path->where, loop->where) ? path->where->text : NULL;
    g_autofree char *all = g_strjoin("\n", loop->header, loop->body, own, NULL), *text = without_strings(all);
    g_autofree char *header = without_strings(loop->header);
    const bool hashed = text_matches(header, "(?i)bucket|hash|slot|\\[[^]]*[%&][^]]*\\]");
    const bool probes = text_matches(text, "^(\\w+) = \\(\\1 \\+ \\w+\\) [%&] ");
    return (LoopShape){.small = count_lines(loop->body) <= thresholds.small_loop_lines &&
                                (probes || !text_matches(hashed ? text + strlen(header) : text, ARITHMETIC)),
                       .seeks = (text_matches(text, EQUALITY) && !text_matches(text, STORES_COMPARISON) &&
                                 !text_matches(text, COMPARES_NEIGHBOURS)) ||
                                text_matches(header, UNTIL_FREE),
                       .orders = text_matches(text, "\\b(if|while)\\b.*\\S [<>]=? \\S|\\b(min|max)\\("),
                       .shifts = text_matches(text, "(\\w+)\\[[^]]+\\] = \\1\\[[^]]+\\]"),
                       .walks = text_matches(text, "(\\w+) = &?\\(?\\*?\\1\\)?(->|\\.)(?i:next|link|succ)"),
                       .whole = text_matches(header, "\\bfor\\b[^;]*(;[^;]*[<>][^;]*;| in | of |: |range "
                                                     ")|\\.(find|findIndex|filter|some|every|any|position)\\("),
                       .listed = text_matches(header, OVER_A_LITERAL),
                       .triangular = uses_outer_variable(loop),
                       .hashed = hashed || probes};
}
