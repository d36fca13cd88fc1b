#include "runtimes/cpython/scopes.h"

#include <string.h>

enum { MOST_NESTING = 100 }; /* Python's own limit */

typedef struct {
    const char *at;
    int line;
    int decorated_from; /* the line of the first decorator of the definition to come, or 0 */
    GString *prefix;    /* of names in the innermost open scope */
    struct {
        size_t indent, prefix_length;
    } open[MOST_NESTING];
    int depth;
} Scanner;

static void step(Scanner *scanner) {
    if (*scanner->at) scanner->line += *scanner->at++ == '\n';
}

static void skip_escape(Scanner *scanner) {
    step(scanner);
    if (*scanner->at == '\r') step(scanner);
    step(scanner);
}

static void skip_string(Scanner *scanner) {
    const char *quote = scanner->at;
    const size_t length = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    scanner->at += length;
    while (*scanner->at && strncmp(scanner->at, quote, length) != 0)
        (*scanner->at == '\\' ? skip_escape : step)(scanner);
    if (*scanner->at) scanner->at += length;
}

/* A statement goes on over the ends of lines that are in brackets, in strings or after a backslash. */
static void skip_statement(Scanner *scanner) {
    for (int brackets = 0; *scanner->at && (*scanner->at != '\n' || brackets > 0);) {
        const char next = *scanner->at;
        brackets += (strchr("([{", next) != NULL) - (strchr(")]}", next) != NULL);
        if (next == '#')
            scanner->at += strcspn(scanner->at, "\n");
        else
            (next == '"' || next == '\'' ? skip_string : next == '\\' ? skip_escape : step)(scanner);
    }
    step(scanner);
}

static const char *after_keyword(const char *text, const char *keyword) {
    const size_t length = strlen(keyword), spaces = strncmp(text, keyword, length) ? 0 : strspn(text + length, " \t");
    return spaces ? text + length + spaces : NULL;
}

static void note_definition(Scanner *scanner, size_t indent, GHashTable *scopes) {
    const char *function = after_keyword(after_keyword(scanner->at, "async") ?: scanner->at, "def");
    const char *name = function ?: after_keyword(scanner->at, "class");
    if (!name || scanner->depth == MOST_NESTING) return;
    scanner->open[scanner->depth].indent = indent;
    scanner->open[scanner->depth++].prefix_length = scanner->prefix->len;
    g_string_append_len(scanner->prefix, name, MIN(strcspn(name, " \t\r\n(:["), KIB));
    g_hash_table_insert(scopes, GINT_TO_POINTER(scanner->decorated_from ?: scanner->line),
                        g_strdup(scanner->prefix->str));
    g_string_append(scanner->prefix, function ? ".<locals>." : ".");
}

GHashTable *python_scopes_read(const char *source) {
    GHashTable *scopes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) prefix = g_string_new(NULL);
    Scanner scanner = {source + (g_str_has_prefix(source, "\xef\xbb\xbf") ? 3 : 0), 1, 0, prefix};
    for (; *scanner.at; skip_statement(&scanner)) {
        const size_t indent = strspn(scanner.at, " \t\f");
        scanner.at += indent;
        if (strchr("#\r\n", *scanner.at)) continue;
        while (scanner.depth && scanner.open[scanner.depth - 1].indent >= indent)
            g_string_truncate(prefix, scanner.open[--scanner.depth].prefix_length);
        note_definition(&scanner, indent, scopes);
        scanner.decorated_from = *scanner.at == '@' ? scanner.decorated_from ?: scanner.line : 0;
    }
    return scopes;
}

const char *python_scopes_find(GHashTable *scopes, const char *name, int first_line) {
    const char *qualified = g_hash_table_lookup(scopes, GINT_TO_POINTER(first_line));
    const char *dot = qualified ? strrchr(qualified, '.') : NULL;
    return dot && g_str_equal(dot + 1, name) ? qualified : name;
}
