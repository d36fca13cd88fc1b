/* Secrets are marked in the text as it was written, so that all else keeps its quotes and spacing. */
#include "base/secrets.h"

#include "base/secret_names.h"

#include <string.h>

#define BLANKS " \t\r"
#define OPERATORS ";|&()<>`\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

enum { DEEPEST_SCRIPT = 6, SHORTEST_TOKEN = 16, MOST_PROGRAMS = 4 };

/* What the earlier words of a command say about the next. */
typedef struct {
    const char *programs[MOST_PROGRAMS]; /* sudo, env and docker exec put the real one anywhere */
    guint program_count;
    const char *previous;
    const SecretOption *pending;
    int depth;
} Command;

/* In each, the last group that matched is the secret. Repeats are bounded or possessive, so the time is linear. */
static const char SHAPES[] =
    "://[^/\\s:@]{0,256}:(?!\\d+(?:[/?]|$))(\\S{1,256})@"
    "|://([^/\\s:@]{20,256})@"
    "|(?<![^\\s='\"])[\\w.-]{1,64}:(?!//)([^\\s]{1,256})@(?!sha256:|[\\d.]{1,8}$)[\\w\\[]"
    "|\\b(?:sqlplus|expdp|impdp)\\s++\\w++/([^\\s@]++)"
    "|(?<![^\\s=])pass:(\\S++)"
    "|(?i:\\bbearer)\\s++([\\w.~+/=-]++)"
    "|(?i:\\b(?:identified\\s++by|password))\\s++'([^']*+)'"
    "|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([^-]++)"
    "|(?:hooks\\.slack\\.com/services|discord\\.com/api/webhooks)/([\\w/-]++)"
    "|(?<![\\w-])((?:AKIA|ASIA)[A-Z0-9]{16}\\b|(?:gh[pousr]|hf|npm|[sr]k_live|[sr]k_test)_[A-Za-z0-9]{16,}+"
    "|(?:github_pat_|glpat-|xox[abeprs]-|AIza|pypi-AgE|hv[sb]\\.|ya29\\.|dop_v1_|dckr_pat_)[\\w.-]{16,}+"
    "|sk-(?=[\\w-]{0,64}\\d)[\\w-]{20,}+|SG\\.[\\w-]{16,}+\\.[\\w-]++|eyJ[\\w-]{8,}+\\.[\\w-]++\\.[\\w-]*+)";

/* A name, and the quote that opens its value, inside a URL's query, a connection string, JSON or a line of code. */
static const char PAIRS[] = "(?<![\\w.-])([\\w.-]++)(?:\\\\?[\"']\\s*+[:=]|\\s*+=)\\s*+(\\\\?[\"']|)";

static GRegex *compiled(GRegex **regex, const char *pattern) {
    if (g_once_init_enter(regex)) g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    return *regex;
}

static void mark_last_group(const GMatchInfo *match, bool *marks) {
    int start, end;
    if (g_match_info_fetch_pos(match, g_match_info_get_match_count(match) - 1, &start, &end) && start >= 0)
        memset(marks + start, true, end - start);
}

static void mark_shapes(const char *text, bool *marks) {
    static GRegex *shapes;
    if (!strpbrk(text, ": ") && strlen(text) < SHORTEST_TOKEN) return;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(compiled(&shapes, SHAPES), text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) mark_last_group(match, marks);
}

static size_t value_length(const char *value, const char *quote) {
    if (!*quote) return strcspn(value, BLANKS "\n&;\"'");
    const char *end = value;
    while (*end && strncmp(end, quote, strlen(quote)) != 0) end += *end == '\\' && end[1] ? 2 : 1;
    return end - value;
}

static void mark_pairs(const char *text, bool *marks) {
    static GRegex *pairs;
    if (!strpbrk(text, ":=")) return;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(compiled(&pairs, PAIRS), text, 0, &match);
    for (int start; g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, NULL, &start);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *quote = g_match_info_fetch(match, 2);
        if (!marks[start] && name_holds_secret(name, text + start))
            memset(marks + start, true, value_length(text + start, quote));
    }
}

static void mark_rest(const char *word, size_t start, bool *marks) {
    memset(marks + start, true, strlen(word + start));
}

/* NAME=value, --name=value, "Name: value" or --header="Name: value". The value may hold any character. */
static bool mark_named_value(const char *word, bool *marks) {
    for (size_t start = 0, level = 0; level < 2; level++) {
        const size_t length = strspn(word + start, NAME_LETTERS), end = start + length;
        const bool is_header = word[end] == ':' && !memchr(word + start, '.', length) && word[end + 1] != ':';
        if (!length || (word[end] != '=' && !is_header)) return false;
        g_autofree char *name = g_strndup(word + start, length);
        start = end + 1 + strspn(word + end + 1, BLANKS);
        if (name_holds_secret(name, word + start)) return mark_rest(word, start, marks), true;
    }
    return false;
}

static void mark_option_value(const SecretOption *option, const char *word, size_t start, bool *marks) {
    const char *separator = option->after ? strchr(word + start, option->after) : NULL;
    if (option->after && !separator) return;
    if (separator && !separator[1]) /* curl -u KEY: */
        memset(marks + start, true, separator - word - start);
    else
        mark_rest(word, separator ? (size_t)(separator + 1 - word) : start, marks);
}

static void mark_program_option(Command *command, const char *word, bool *marks) {
    if (command->pending) mark_option_value(g_steal_pointer(&command->pending), word, 0, marks);
    for (guint i = 0; i < MOST_PROGRAMS && *word == '-'; i++) {
        const SecretOption *option = secret_option_of(command->programs[i], word);
        if (!option) continue;
        const size_t length = strlen(option->option);
        if (word[length])
            mark_option_value(option, word, length + (word[length] == '='), marks);
        else if (!option->attached_only)
            command->pending = option;
        /* The next -p belongs to the program that sshpass runs. */
        if (g_str_has_suffix(command->programs[i], "sshpass")) command->programs[i] = NULL;
    }
    if (*word != '-' && program_has_secret_options(word))
        command->programs[command->program_count++ % MOST_PROGRAMS] = word;
}

static bool is_option(const char *word) {
    return word && *word == '-' && !word[strspn(word, NAME_LETTERS)];
}

/* sh -c, bash -lc */
static bool takes_script(const char *word) {
    return is_option(word) && word[1] != '-' && strlen(word) <= 5 && g_str_has_suffix(word, "c");
}

static void mark_script(const char *text, bool *marks, int depth);

static void mark_word(Command *command, const char *word, bool *marks) {
    const char *previous = command->previous;
    command->previous = word;
    mark_program_option(command, word, marks);
    if (is_option(previous) && !g_str_has_prefix(word, "--") && name_holds_secret(previous, word))
        return mark_rest(word, 0, marks);
    const bool is_compound = strpbrk(word, BLANKS "\n") != NULL;
    if (!(is_compound && takes_script(previous)) && mark_named_value(word, marks)) return;
    if (is_compound && command->depth < DEEPEST_SCRIPT) return mark_script(word, marks, command->depth + 1);
    mark_shapes(word, marks);
    mark_pairs(word, marks);
}

/* The word that starts at `at`, without its quotes; `places` gets the place of each of its characters. */
static char *read_word(const char *text, size_t *at, GArray *places) {
    GString *word = g_string_new(NULL);
    g_array_set_size(places, 0);
    for (char quote = 0; text[*at] && (quote || !strchr(BLANKS OPERATORS, text[*at])); ++*at) {
        const char letter = text[*at];
        if (quote ? letter == quote : letter == '"' || letter == '\'') {
            quote = quote ? '\0' : letter;
            continue;
        }
        if (letter == '\\' && quote != '\'' && text[*at + 1]) ++*at;
        g_string_append_c(word, text[*at]);
        g_array_append_val(places, *at);
    }
    return g_string_free(word, false);
}

static void mark_quoted_word(Command *command, const char *word, const GArray *places, bool *marks) {
    g_autofree bool *own = g_new0(bool, places->len + 1);
    mark_word(command, word, own);
    for (guint i = 0; i < places->len; i++) {
        const size_t place = g_array_index(places, size_t, i);
        const size_t end = own[i + 1] ? g_array_index(places, size_t, i + 1) : place + 1;
        if (own[i]) memset(marks + place, true, end - place);
    }
}

static void mark_script(const char *text, bool *marks, int depth) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(size_t));
    Command command = {.depth = depth};
    for (size_t at = 0; text[at += strspn(text + at, BLANKS)];) {
        if (strchr(OPERATORS, text[at])) {
            command = (Command){.depth = depth};
            at++;
            continue;
        }
        g_ptr_array_add(words, read_word(text, &at, places));
        mark_quoted_word(&command, words->pdata[words->len - 1], places, marks);
    }
    mark_shapes(text, marks);
    mark_pairs(text, marks);
}

static char *without_marked(const char *text, const bool *marks) {
    GString *masked = g_string_new(NULL);
    for (size_t at = 0; text[at]; at++)
        if (!marks[at])
            g_string_append_c(masked, text[at]);
        else if (at == 0 || !marks[at - 1])
            g_string_append(masked, "***");
    return g_string_free(masked, false);
}

static bool are_kept(void) {
    return g_strcmp0(g_getenv("CPUWHY_KEEP_SECRETS"), "1") == 0;
}

char *secrets_masked(const char *line) {
    if (!line || are_kept()) return g_strdup(line);
    g_autofree bool *marks = g_new0(bool, strlen(line) + 1);
    mark_script(line, marks, 0);
    return without_marked(line, marks);
}

void secrets_mask_words(GPtrArray *words) {
    if (are_kept()) return;
    g_autoptr(GPtrArray) originals = g_ptr_array_new_with_free_func(g_free);
    Command command = {.previous = words->len == 1 ? "-c" : NULL}; /* a process may give itself a title */
    FOR_EACH (char, word, words) {
        g_autofree bool *marks = g_new0(bool, strlen(word) + 1);
        mark_word(&command, word, marks);
        g_ptr_array_add(originals, word);
        words->pdata[word_index] = without_marked(word, marks);
    }
}
