#include "formats/perf_stat/cells.h"

#include "metrics/spelling.h"

#include <string.h>

#define DIGITS "0123456789"

enum { MAX_CELLS = 600, LONGEST_NUMBER = 40, LONGEST_UNIT = 16 };

static const struct {
    const char *names;
    Unit unit;
} units[] = {
    {" k thousand thousands ", {UNIT_MULTIPLE, 1e3}},
    {" m mn million millions ", {UNIT_MULTIPLE, 1e6}},
    {" b g bn billion billions ", {UNIT_MULTIPLE, 1e9}},
    {" t trillion ", {UNIT_MULTIPLE, 1e12}},
    {" min minutes ", {UNIT_TIME, 60}},
    {" s sec secs second seconds ", {UNIT_TIME, 1}},
    {" ms msec msecs milliseconds ", {UNIT_TIME, 1e-3}},
    {" us \u00b5s \u03bcs usec microseconds ", {UNIT_TIME, 1e-6}},
    {" ns nsec nanoseconds ", {UNIT_TIME, 1e-9}},
    {" ghz ", {UNIT_FREQUENCY, 1}},
    {" mhz ", {UNIT_FREQUENCY, 1e-3}},
    {" % ", {UNIT_PERCENT, 0.01}},
    {" x \u00d7 kb kib mb mib gb gib ", {UNIT_OTHER, 1}},
};

static Unit unit_named(const char *text, size_t length) {
    if (memchr(text, '/', length)) return (Unit){UNIT_OTHER, 1};
    char word[LONGEST_UNIT + 3];
    g_snprintf(word, sizeof word, " %.*s ", (int)MIN(length, LONGEST_UNIT), text);
    for (size_t i = 0; length && i < G_N_ELEMENTS(units); i++)
        if (strcasestr(units[i].names, word)) return units[i].unit;
    return (Unit){UNIT_NONE, 1};
}

/* The numeral that the text starts with, whose digits may be grouped by spaces. Leaves `text` after it. */
static Numeral take_numeral(const char **text) {
    char digits[LONGEST_NUMBER + 1];
    const char *at = *text;
    size_t length = 0;
    for (; length < LONGEST_NUMBER && *at; at++) {
        const bool group = length && strchr(" _", *at) && strspn(at + 1, DIGITS) == 3 && !memchr(digits, '.', length);
        if (!group && !g_ascii_isdigit(*at) && !(strchr(".,'", *at) && g_ascii_isdigit(at[1]))) break;
        digits[length++] = group ? '\'' : *at;
    }
    digits[length] = '\0';
    Numeral numeral = numeral_read(digits);
    if (length && g_ascii_tolower(*at) == 'e' && g_ascii_isdigit(at[1 + (at[1] == '+' || at[1] == '-')])) {
        const double value = numeral_ungrouped(numeral) * exp10((double)g_ascii_strtoll(at + 1, (char **)&at, 10));
        numeral = numeral_of(value < 1e30 ? value : NAN);
    }
    *text = at;
    return numeral;
}

/* The shell's "1m2.95s", and "1:02.95". */
static bool take_minutes(const char **text, Quantity *quantity) {
    const char *at = *text;
    if ((*at != 'm' && *at != ':') || !g_ascii_isdigit(at[1])) return false;
    double seconds = numeral_ungrouped(quantity->numeral);
    for (; (*at == 'm' || *at == ':') && g_ascii_isdigit(at[1]);) {
        at++;
        seconds = 60 * seconds + numeral_ungrouped(take_numeral(&at));
    }
    *quantity = (Quantity){numeral_of(seconds < 1e30 ? seconds : NAN), {UNIT_TIME, 1}, NAN};
    *text = at;
    return true;
}

static Unit take_unit(const char **text) {
    *text += strspn(*text, " ");
    const size_t length = **text == '%' ? 1 : strcspn(*text, " (+,;");
    *text += length;
    return unit_named(*text - length, length);
}

Quantity quantity_read(const char *text) {
    text += strspn(text, " ~*_");
    const bool is_change = *text == '+' || *text == '-';
    text += is_change ? 1 + strspn(text + 1, " ") : 0;
    Quantity quantity = {take_numeral(&text), .spread = NAN};
    if (!take_minutes(&text, &quantity)) quantity.unit = take_unit(&text);
    text += strspn(text, " (");
    if (g_str_has_prefix(text, "+-")) { /* a unit may follow "2.10 +- 0.03" as a whole */
        text += 2 + strspn(text + 2, " ");
        const double error = numeral_ungrouped(take_numeral(&text));
        const Unit unit = take_unit(&text);
        if (unit.kind == UNIT_PERCENT) quantity.spread = error / 100;
        if (unit.kind != UNIT_PERCENT && !quantity.unit.kind) quantity.unit = unit;
    }
    if (is_change) quantity.unit.kind = UNIT_OTHER;
    return quantity;
}

/* Cuts off what is in brackets, and words that are units or say how several runs were summed up. */
static void take_label_unit(const char *text, GString *name, Unit *unit) {
    for (int depth = 0; *text;) {
        const size_t length = strcspn(text, depth ? " ()[]," : " ()[]");
        const bool event = !depth && length > 1 && memchr(text, '/', length);
        const Unit named = event ? (Unit){UNIT_NONE, 1} : unit_named(text, length);
        const bool rate = depth && length == 3 && g_str_has_prefix(text, "per");
        if (named.kind || rate) *unit = rate ? (Unit){UNIT_OTHER, 1} : named;
        g_autofree char *word = g_strndup(text, length);
        if (length && !depth && !named.kind && !ONE_OF(word, "stat", "in", "avg", "mean", "median", "#"))
            g_string_append_printf(name, "%s%s", name->len ? " " : "", word);
        text += length;
        depth = MAX(0, depth + (*text == '(' || *text == '[') - (*text == ')' || *text == ']'));
        text += *text != '\0';
    }
    while (name->len && strchr(":,.", name->str[name->len - 1])) g_string_truncate(name, name->len - 1);
}

static bool name_label(Label *label, LabelKind kind, const char *name) {
    if (!name) return false;
    label->kind = kind;
    label->familiar = true;
    g_strlcpy(label->name, name, sizeof label->name);
    return true;
}

static bool name_share(Label *label, char *text) {
    char node[NAME_BYTES];
    const bool one_word = !strchr(text, ' ') && topdown_name(&(Word){text}, 1, node);
    return name_label(label, LABEL_SHARE,
                      one_word ? node
                               : phrase_meaning(PHRASE_SHARE, text) ?: phrase_meaning(PHRASE_LABELLED_SHARE, text));
}

static bool name_time(Label *label, const char *text) {
    label->needs_unit = !phrase_meaning(PHRASE_TIME, text);
    return name_label(label, LABEL_TIME, phrase_meaning(label->needs_unit ? PHRASE_TIME_WITH_UNIT : PHRASE_TIME, text));
}

/* Scripts head their columns "elapsed_s" and "time_ms". */
static void take_suffix(GString *name, Unit *unit) {
    const char *mark = strrchr(name->str, '_');
    if (!mark || unit_named(mark + 1, strlen(mark + 1)).kind != UNIT_TIME) return;
    *unit = unit_named(mark + 1, strlen(mark + 1));
    g_string_truncate(name, mark - name->str);
}

Label label_read(const char *text) {
    Label label = {.unit = {UNIT_NONE, 1}};
    if (strlen(text) >= sizeof label.name) return label;
    g_autoptr(GString) words = g_string_new(NULL);
    take_label_unit(text, words, &label.unit);
    take_suffix(words, &label.unit);
    char *name = words->len || label.unit.kind != UNIT_TIME ? words->str : (char[]){"time"};
    const bool one_word = g_ascii_isalpha(*name) && !strchr(name, ' ');
    if (name_label(&label, LABEL_FIGURE, phrase_meaning(PHRASE_FIGURE, *name ? name : text))) return label;
    if (one_word && event_is_familiar(name)) return name_label(&label, LABEL_EVENT, name), label;
    if (name_time(&label, name) ||
        (label.unit.kind != UNIT_PERCENT && name_label(&label, LABEL_EVENT, phrase_meaning(PHRASE_EVENT, name))) ||
        name_share(&label, name))
        return label;
    if (strlen(name) > 5 && g_ascii_strcasecmp(name + strlen(name) - 5, " time") == 0) {
        name_label(&label, LABEL_TIME, "elapsed");
        label.vague = label.needs_unit = true;
    }
    if (one_word && event_is_technical(name) && strpbrk(name, "_.:") && !label.unit.kind) {
        name_label(&label, LABEL_EVENT, name);
        label.familiar = spelling_is_known(name);
    }
    return label;
}

RowKind label_time_kind(const Label *label) {
    return g_str_equal(label->name, "elapsed") ? ROW_ELAPSED : g_str_equal(label->name, "user") ? ROW_USER : ROW_SYSTEM;
}

bool line_is_rule(const char *line) {
    size_t strokes = 0;
    for (; *line; line++) {
        const bool drawn = line[0] == '\xe2' && (line[1] == '\x94' || line[1] == '\x95') && line[2]; /* box drawing */
        if (!drawn && !strchr("-=+|: \t>", *line)) return false;
        strokes += drawn || *line == '-' || *line == '=';
        line += drawn ? 2 : 0;
    }
    return strokes >= 2;
}

/* A comma between digits separates only where others in the line plainly do. */
static char mark_of(const char *line, char previous) {
    const char *mark = strchr(line, '|') ?: strchr(line, '\t') ?: strchr(line, ';');
    if (mark) return *mark;
    const char *comma = strchr(line, ','), *gap = strstr(line, "  ") ?: strstr(line, ": ");
    const bool ends_first_cell =
        comma && comma > line && !g_ascii_isdigit(comma[-1]) && (!gap || comma <= gap + strspn(gap, " "));
    if (gap && !ends_first_cell) return ' ';
    for (const char *at = line; (at = strchr(at, ',')); at++)
        if (previous == ',' || at == line || !g_ascii_isdigit(at[-1]) || !g_ascii_isdigit(at[1])) return ',';
    return ' ';
}

static void add_cell(GPtrArray *cells, const char *text, size_t length) {
    if (cells->len < MAX_CELLS) g_ptr_array_add(cells, g_strstrip(g_strdelimit(g_strndup(text, length), "\"", ' ')));
}

static void split_at_mark(const char *line, char mark, GPtrArray *cells) {
    bool quoted = false;
    const char *start = line;
    for (const char *at = line; *at; at++) {
        quoted ^= *at == '"';
        if (*at != mark || (quoted && mark != '|')) continue;
        if (at > line || mark != '|') add_cell(cells, start, at - start);
        start = at + 1;
    }
    if (*start) add_cell(cells, start, strlen(start));
}

/* The length of what separates two cells here, or 0: wide space, an arrow, or the end of a label. */
static size_t gap_at(const char *line, const char *at, bool in_label) {
    static const char *const arrows[] = {"->", "=>", "\u2192", " vs ", " vs. "};
    for (size_t i = 0; i < G_N_ELEMENTS(arrows); i++)
        if (*at == *arrows[i] && g_str_has_prefix(at, arrows[i])) return strlen(arrows[i]);
    const size_t lead = in_label && (*at == ':' || *at == '='), spaces = strspn(at + lead, " ");
    const char next = at[lead + spaces];
    if (spaces > 1) return next == '(' || next == '[' ? 0 : lead + spaces;
    return in_label && lead + spaces && at > line && g_ascii_isdigit(next) ? lead + spaces : 0;
}

static void split_at_gaps(const char *line, GPtrArray *cells) {
    const char *start = line;
    for (const char *at = line; *at;) {
        const size_t gap = gap_at(line, at, cells->len == 0 && !strstr(at, "  "));
        if (gap && at > start) add_cell(cells, start, at - start);
        at += gap ? gap + strspn(at + gap, " ") : MAX(1, strspn(at, " "));
        if (gap) start = at;
    }
    if (*start) add_cell(cells, start, strlen(start));
}

GPtrArray *cells_split(const char *line, char *mark) {
    g_autoptr(GString) text = g_string_new(line + strspn(line, "> "));
    if (strchr(line, '\xe2')) g_string_replace(text, "\u2502", "|", 0), g_string_replace(text, "\u2503", "|", 0);
    const char *start = g_strchomp(text->str);
    if (strchr("-*", *start) && *start && start[1] == ' ') start += 2; /* an item of a list */
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    *mark = mark_of(start, *mark);
    if (*mark == ' ')
        split_at_gaps(start, cells);
    else
        split_at_mark(start, *mark, cells);
    return cells->len >= 2 ? g_steal_pointer(&cells) : NULL;
}

guint line_amounts(const char *line, Label *label, Quantity *first) {
    char mark = '\0';
    g_autoptr(GPtrArray) cells = cells_split(line, &mark);
    if (!cells || !(*label = label_read(cells->pdata[0])).familiar) return 0;
    for (guint at = cells->len; --at;)
        if (!numeral_is_valid((*first = quantity_read(cells->pdata[at])).numeral)) return 0;
    return cells->len - 1;
}

static const GRegex *pair_pattern(void) {
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new("(?<=^|[ \\t,;(])([A-Za-z][\\w./-]*(?::[uk])?) ?(?:=|: ) ?(\\d[\\d,.']*+ "
                              "?(?:[A-Za-z]{1,4}\\b(?![\\w./-]* ?[=:])|%)?)",
                              G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return pattern;
}

bool cells_of_pairs(const char *line, GPtrArray **names, GPtrArray **values) {
    const char *sign = strpbrk(line, "=:");
    if (!sign || !strpbrk(sign + 1, "=:") || strchr(line, '|')) return false;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free),
                         amounts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    int known = 0, start;
    for (g_regex_match(pair_pattern(), line, 0, &match); g_match_info_matches(match) && keys->len < MAX_CELLS;
         g_match_info_next(match, NULL)) {
        g_match_info_fetch_pos(match, 0, &start, NULL);
        if (!keys->len) add_cell(keys, "", 0), add_cell(amounts, line, start);
        g_ptr_array_add(keys, g_match_info_fetch(match, 1));
        g_ptr_array_add(amounts, g_match_info_fetch(match, 2));
        known += label_read(keys->pdata[keys->len - 1]).familiar;
    }
    if (known < 2) return false;
    *names = g_steal_pointer(&keys);
    *values = g_steal_pointer(&amounts);
    return true;
}
