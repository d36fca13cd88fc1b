#include "fuzz.h"

#include <string.h>

#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"
#define NUMBER G_CSET_DIGITS "."

// clang-format off
static const char *const edges[] = {
    "0", "1", "2", "-1", "-2", "0.5", "63", "64", "255", "4096", "8191", "2147483647", "2147483648", "4294967296",
    "4611686018427387904", "9223372036854775807", "-9223372036854775808", "18446744073709551615", "1e-300", "1e19", "1e308", "-1e308",
    "0xffffffff", "0xffffffffffffffff", "null", "true", "false", "", "\\u001b[2J", "\033[2J", "%s%n", "\xff", "\u6f22",
};
// clang-format on

typedef struct {
    size_t start, length;
} Span;

static bool is_in(const char *set, char byte) {
    return byte && strchr(set, byte);
}

/* The run of these characters at or after a random place. */
static Span some_run(const GString *text, const char *set, GRand *random) {
    size_t at = g_rand_int_range(random, 0, text->len + 1);
    while (at < text->len && !is_in(set, text->str[at])) at++;
    while (at > 0 && is_in(set, text->str[at - 1])) at--;
    return (Span){at, strspn(text->str + at, set)};
}

static Span some_line(const GString *text, GRand *random) {
    const char *before = memrchr(text->str, '\n', g_rand_int_range(random, 0, text->len + 1));
    const char *start = before ? before + 1 : text->str, *end = strchrnul(start, '\n');
    return (Span){start - text->str, end - start + (*end == '\n')};
}

/* What follows one of the marks, up to the comma or bracket that ends it: an item, member or value of JSON. */
static Span some_item(const GString *text, const char *marks, GRand *random) {
    const Span mark = some_run(text, marks, random);
    const char *start = text->str + mark.start + (mark.length > 0), *end = start;
    for (int depth = 0; *end && (depth || !strchr(",]}", *end)); end++) depth += is_in("[{", *end) - is_in("]}", *end);
    return (Span){start - text->str, end - start};
}

static void replace(GString *text, Span span, const char *with) {
    g_string_insert(g_string_erase(text, span.start, span.length), span.start, with);
}

static void copy_over(GString *text, Span from, Span to) {
    g_autofree char *copy = g_strndup(text->str + from.start, from.length);
    replace(text, to, copy);
}

void mutate(GString *text, GRand *random) {
    const char *edge = edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))];
    const Span line = some_line(text, random), item = some_item(text, ",[", random);
    const Span word = some_run(text, WORD, random), number = some_run(text, NUMBER, random);
    switch (g_rand_int_range(random, 0, 14)) {
    case 0: replace(text, line, ""); break;
    case 1: copy_over(text, line, (Span){some_line(text, random).start}); break;
    case 2: replace(text, (Span){item.start, item.length + (text->str[item.start + item.length] == ',')}, ""); break;
    case 3:
        copy_over(g_string_insert_c(text, item.start, ','), (Span){item.start + 1, item.length}, (Span){item.start});
        break;
    case 4: replace(text, some_item(text, ":", random), "null"); break;
    case 5: copy_over(text, some_item(text, ":", random), some_item(text, ":", random)); break;
    case 6: copy_over(text, some_run(text, WORD, random), word); break;
    case 7: replace(text, word, edge); break;
    case 8:
    case 9: copy_over(text, some_run(text, NUMBER, random), number); break;
    default: replace(text, number, edge); break;
    }
}
