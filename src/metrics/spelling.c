#include "metrics/spelling.h"

#include "base/ini.h"

#include <string.h>

static GHashTable *load_synonyms(void) {
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    for (const DataEntry *entry = entries_of_data("metrics/synonyms.ini"); entry->key; entry++) {
        g_hash_table_insert(table, (void *)entry->key, (void *)entry);
        for (char *rest = *entry->value ? g_strdup(entry->value) : NULL; rest;)
            g_hash_table_insert(table, strsep(&rest, ";"), (void *)entry);
    }
    return table;
}

static const DataEntry *synonym_of(const char *name) {
    static GHashTable *table;
    if (!table) table = load_synonyms();
    return g_hash_table_lookup(table, name);
}

bool spelling_is_known(const char *name) {
    g_autofree char *lower = g_ascii_strdown(name, strcspn(name, ":"));
    return synonym_of(lower);
}

bool spelling_is_modifiers(const char *text) {
    return *text && !text[strspn(text, EVENT_MODIFIERS)];
}

int spelling_length(const char *name) {
    const char *mark = strrchr(name, '#');
    return (int)(mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")] ? (size_t)(mark - name) : strlen(name));
}

/* Cuts the modifiers after the last `mark` off the name, and appends them to `modifiers`. */
static void move_modifiers(char *name, char mark, GString *modifiers) {
    char *last = strrchr(name, mark);
    if (!last || (last[1] && !spelling_is_modifiers(last + 1))) return;
    g_string_append(modifiers, last + 1);
    *last = '\0';
}

static const char *privilege_of(const char *modifiers) {
    char levels[4] = "", *end = levels;
    for (const char *level = "ukh"; *level; level++)
        if (strchr(modifiers, *level)) *end++ = *level;
    return g_intern_string(g_str_has_prefix(levels, "uk") ? "" : levels);
}

static bool is_core_pmu(const char *pmu) {
    return g_str_equal(pmu, "cpu") || g_str_has_prefix(pmu, "cpu_") || g_str_has_prefix(pmu, "armv") ||
           g_str_has_prefix(pmu, "apple_");
}

static Spelling parse_spelling(const char *name) {
    g_autofree char *bare = g_strndup(name, spelling_length(name));
    g_autoptr(GString) modifiers = g_string_new(NULL);
    move_modifiers(bare, ':', modifiers);
    move_modifiers(bare, '/', modifiers);
    move_modifiers(bare, ':', modifiers); /* some versions of perf print cpu_core/cycles:u/ */
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(bare, -1), ":", '.'); /* libpfm4 writes EVENT:UMASK */
    char *event = lower;
    g_autofree char *pmu = g_strndup(lower, strchr(lower, '/') ? strcspn(lower, "/") : 0);
    const bool in_core = !*pmu || is_core_pmu(pmu);
    if (*pmu && in_core) event += strlen(pmu) + 1;
    if (g_str_has_prefix(event, "raw-")) event = g_strdelimit(event + 4, "-", '_'); /* simpleperf's names for Arm's */
    const DataEntry *synonym = synonym_of(event);
    return (Spelling){.key = g_intern_string(synonym ? synonym->key : event),
                      .core_type = g_intern_string(in_core && !g_str_equal(pmu, "cpu") ? pmu : ""),
                      .privilege = privilege_of(modifiers->str),
                      .in_core = synonym ? g_str_equal(synonym->section, "core") : in_core};
}

/* Formulas ask about the same few names again and again. */
Spelling spelling_of(const char *name) {
    static GHashTable *known;
    if (!known) known = g_hash_table_new(g_str_hash, g_str_equal);
    const Spelling *earlier = g_hash_table_lookup(known, name);
    if (earlier) return *earlier;
    const Spelling spelling = parse_spelling(name);
    g_hash_table_insert(known, g_strdup(name), g_memdup2(&spelling, sizeof spelling));
    return spelling;
}
