#include "formats/perf_stat/numeral.h"

#include <string.h>

enum { LONGEST = 48 };

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (g_ascii_isdigit(text[count])) count++;
    return count;
}

static size_t move_digits(const char **from, char **to) {
    const size_t count = count_digits(*from);
    *to = mempcpy(*to, *from, count);
    *from += count;
    return count;
}

static bool move_integer(const char **from, char **to, char separator) {
    const bool leading_zero = **from == '0';
    size_t group = move_digits(from, to);
    if (group == 0) return false;
    if (**from != separator && **from != '\'') return true;
    if (group > 3 || leading_zero) return false;
    for (separator = **from; **from == separator;) {
        ++*from;
        group = move_digits(from, to);
        if (group != 2 && group != 3) return false;
    }
    return group == 3;
}

static double read_with(const char *text, char mark, char separator) {
    char plain[LONGEST], *end = plain;
    if (*text == '-') *end++ = *text++;
    if (!move_integer(&text, &end, strpbrk(text, "eE") ? '\'' : separator)) return NAN;
    if (*text == mark) {
        *end++ = '.';
        text++;
        if (!move_digits(&text, &end)) return NAN;
    }
    if ((*text == 'e' || *text == 'E') && text[1] == '+') { /* as spreadsheets save large counts */
        *end++ = 'e';
        text += 2;
        if (!move_digits(&text, &end)) return NAN;
    }
    if (text[*text == '%']) return NAN;
    *end = '\0';
    const double value = g_ascii_strtod(plain, NULL);
    return fabs(value) < 1e30 ? value : NAN;
}

Numeral numeral_read(const char *text) {
    if (!g_ascii_isdigit(text[*text == '-']) || strlen(text) >= LONGEST) return (Numeral){{NAN, NAN}};
    return (Numeral){{[MARK_POINT] = read_with(text, '.', ','), [MARK_COMMA] = read_with(text, ',', '.')}};
}

Numeral numeral_of(double value) {
    return (Numeral){{value, value}};
}

bool numeral_is_valid(Numeral numeral) {
    return !isnan(numeral_ungrouped(numeral));
}

bool numeral_is_ambiguous(Numeral numeral) {
    return islessgreater(numeral.with[MARK_POINT], numeral.with[MARK_COMMA]);
}

double numeral_value(Numeral numeral, DecimalMark mark) {
    return isnan(numeral.with[mark]) ? numeral_ungrouped(numeral) : numeral.with[mark];
}

double numeral_ungrouped(Numeral numeral) {
    const double point = numeral.with[MARK_POINT], comma = numeral.with[MARK_COMMA];
    return isnan(point) || fabs(comma) < fabs(point) ? comma : point;
}

double numeral_whole(Numeral numeral) {
    const double larger = fmax(numeral.with[MARK_POINT], numeral.with[MARK_COMMA]);
    return larger == trunc(larger) ? larger : NAN;
}
