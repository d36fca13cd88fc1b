#include "diagnose/counts/other_events.h"

#include "base/ini.h"
#include "metrics/scope.h"
#include "metrics/spelling.h"

#include <string.h>

typedef struct {
    GRegex *pattern;
    Penalty penalty;
} Rule;

/* Nothing in a core takes longer than a miss to busy memory, and little in the kernel longer than a huge page's fault.
 */
static const Penalty unknown_in_core = {.cause = CAUSE_OF_UNKNOWN_EVENT, .most = 600},
                     unknown_in_kernel = {.cause = CAUSE_OF_UNKNOWN_EVENT, .most = 100000, .paid = PAID_IN_KERNEL};

static void set_property(Penalty *penalty, const char *key, const char *value) {
    static const char *const places[] = {[PAID_IN_IPC] = "ipc", "kernel", "waiting", "clock", "work"};
    if (g_str_equal(key, "cause")) penalty->cause = value;
    if (g_str_equal(key, "rival")) penalty->rival = value;
    for (Paid paid = 0; paid < G_N_ELEMENTS(places); paid++)
        if (g_str_equal(key, "paid") && g_str_equal(value, places[paid])) penalty->paid = paid;
    if (!g_str_equal(key, "cycles")) return;
    char *rest;
    penalty->least = g_ascii_strtod(value, &rest);
    penalty->usual = g_ascii_strtod(rest + 1, &rest);
    penalty->most = g_ascii_strtod(rest + 1, NULL);
}

static const GPtrArray *rules(void) {
    static GPtrArray *all;
    if (all) return all;
    all = g_ptr_array_new();
    Rule *rule = NULL;
    for (const DataEntry *entry = entries_of_data("metrics/event_costs.ini"); entry->key; entry++) {
        if (g_str_equal(entry->key, "events")) {
            g_ptr_array_add(all, rule = g_new0(Rule, 1));
            rule->pattern = g_regex_new(entry->value, G_REGEX_RAW, 0, NULL);
        } else if (rule) {
            set_property(&rule->penalty, entry->key, entry->value);
        }
    }
    return all;
}

static Penalty penalty_of(const Count *count, Spelling spelling) {
    g_autofree char *plain = g_strcanon(g_strdup(spelling.key), G_CSET_a_2_z G_CSET_DIGITS, '_');
    FOR_EACH (const Rule, rule, rules())
        if (g_regex_match(rule->pattern, plain, 0, NULL)) return rule->penalty;
    const bool tracepoint = g_regex_match_simple("^[a-z0-9_]+:[a-z0-9_]{4,}", count->name, G_REGEX_RAW, 0);
    return tracepoint || (!spelling.in_core && !strchr(spelling.key, '/')) ? unknown_in_kernel : unknown_in_core;
}

static GHashTable *keys_in_totals(const Totals *totals) {
    GHashTable *keys = g_hash_table_new(NULL, NULL);
    for (PenaltyKind kind = 0; kind < PENALTY_KINDS; kind++) {
        const Count *count = totals_count(totals->run, penalties[kind].meaning);
        if (count) g_hash_table_add(keys, (void *)spelling_of(count->name).key);
    }
    g_hash_table_add(keys, (void *)g_intern_string("instructions"));
    if (!isnan(totals->events[PENALTY_PAGE_FAULT])) g_hash_table_add(keys, (void *)g_intern_string("minor-faults"));
    return keys;
}

GPtrArray *other_events(const Totals *totals) {
    GPtrArray *events = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) taken = keys_in_totals(totals);
    g_autoptr(GPtrArray) scopes = scopes_of(totals->run->counts);
    FOR_EACH (const Scope, scope, scopes)
        FOR_EACH (const Count, count, totals->run->counts) {
            const Spelling spelling = spelling_of(count->name);
            if (count->unit || !(count->value >= 0) || count->source == SOURCE_SIMULATED ||
                scope_find(scope, spelling.key, UNKNOWN) != count || !g_hash_table_add(taken, (void *)spelling.key))
                continue;
            OtherEvent event = {spelling.key, count->value * totals->scale, penalty_of(count, spelling)};
            event.penalty.noun = count->name;
            g_ptr_array_add(events, g_memdup2(&event, sizeof event));
        }
    return events;
}
