#include "formats/perf_stat/phrases.h"

#include "base/ini.h"

#include <string.h>

enum { MOST_WORDS = 6 };

static const char *const sections[PHRASE_KINDS] = {"figures", "shares", "labelled shares",
                                                   "events",  "times",  "times with a unit"};

/* Appends the text's letters and digits, with one space for each stretch of anything else. False if it does not fit. */
static bool append_plain(char phrase[static NAME_BYTES], const char *text) {
    size_t length = strlen(phrase);
    for (bool apart = true; *text; text++) {
        const bool kept = g_ascii_isalnum(*text) || (guchar)*text >= 0x80;
        if (kept && length + 3 > NAME_BYTES) return false;
        if (kept && apart && length) phrase[length++] = ' ';
        if (kept) phrase[length++] = g_ascii_tolower(*text);
        apart = !kept;
    }
    phrase[length] = '\0';
    return true;
}

/* The start of a phrase is in the table too, with no meaning, so that a search can stop early. */
static void add_phrase(GHashTable *table, const char *text, const char *meaning) {
    char phrase[NAME_BYTES] = "";
    append_plain(phrase, text);
    g_hash_table_insert(table, g_strdup(phrase), (void *)meaning);
    for (char *space; (space = strrchr(phrase, ' '));) {
        *space = '\0';
        if (!g_hash_table_contains(table, phrase)) g_hash_table_insert(table, g_strdup(phrase), NULL);
    }
}

static GHashTable *table_of(PhraseKind kind) {
    static GHashTable *tables[PHRASE_KINDS];
    if (tables[kind]) return tables[kind];
    tables[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const DataEntry *entry = entries_of_data("metrics/phrases.ini"); entry->key; entry++) {
        if (!g_str_equal(entry->section, sections[kind])) continue;
        add_phrase(tables[kind], entry->key, entry->key);
        g_auto(GStrv) phrases = g_strsplit(entry->value, ";", -1);
        for (char **phrase = phrases; *phrase; phrase++) add_phrase(tables[kind], *phrase, entry->key);
    }
    return tables[kind];
}

const char *phrase_meaning(PhraseKind kind, const char *text) {
    char phrase[NAME_BYTES] = "";
    return append_plain(phrase, text) ? g_hash_table_lookup(table_of(kind), phrase) : NULL;
}

const char *phrase_at(PhraseKind kind, const Word *words, int count, int *taken) {
    char phrase[NAME_BYTES] = "";
    const char *longest = NULL;
    void *meaning;
    *taken = 0;
    for (int at = 0; at < MIN(count, MOST_WORDS) && g_ascii_isalpha(*words[at].text); at++) {
        if (!append_plain(phrase, words[at].text) ||
            !g_hash_table_lookup_extended(table_of(kind), phrase, NULL, &meaning))
            break;
        if (meaning) longest = meaning, *taken = at + 1;
    }
    return longest;
}

/* In Backend_Bound.Memory_Bound.L1_Bound, the last part; NULL where the first is no node. */
static const char *end_of_path(const char *text) {
    const char *first = strchr(text, '.');
    if (!first || !g_ascii_isalnum(strrchr(text, '.')[1])) return NULL;
    char root[NAME_BYTES];
    g_strlcpy(root, text, MIN(sizeof root, (size_t)(first - text) + 1));
    return phrase_meaning(PHRASE_SHARE, root) ? strrchr(text, '.') + 1 : NULL;
}

int topdown_name(const Word *words, int count, char name[static NAME_BYTES]) {
    *name = '\0';
    if (count < 1 || !g_ascii_isalpha(*words->text)) return 0;
    int taken = 1;
    const char *node = g_ascii_strncasecmp(words->text, "tma_", 4) == 0 ? words->text + 4 : end_of_path(words->text);
    node = node ? phrase_meaning(PHRASE_SHARE, node) ?: node : phrase_at(PHRASE_SHARE, words, count, &taken);
    for (size_t i = 0; node && i + 1 < NAME_BYTES && (g_ascii_isalnum(node[i]) || node[i] == '_'); i++)
        name[i] = g_ascii_tolower(node[i]), name[i + 1] = '\0';
    return *name ? taken : 0;
}
