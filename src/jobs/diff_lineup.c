#include "jobs/diff_lineup.h"

#include "jobs/diff_scan.h"

#include <string.h>

/* One entrant's place in the whole. */
typedef struct {
    const DiffRequest *request;
    guint index, total, commands;
    const GPtrArray *parameters;
} Slot;

static void entrant_destroy(void *item) {
    Entrant *entrant = item;
    g_strfreev(entrant->words);
    g_strfreev(entrant->setup);
    g_strfreev(entrant->prepare);
    g_strfreev(entrant->conclude);
    g_strfreev(entrant->cleanup);
    g_free(entrant->input);
    g_free(entrant->output);
    g_free(entrant);
}

static bool split_words(const char *text, char ***words, GError **error) {
    if (g_shell_parse_argv(text, NULL, words, NULL)) return true;
    return fail(error, "'%s' cannot be split into words: it is empty, or a quote is not closed", text);
}

static bool words_for(const char *command, const char *shell, char ***words, GError **error) {
    if (g_strcmp0(shell, "none") == 0) return split_words(command, words, error);
    if (!split_words(shell && !g_str_equal(shell, "default") ? shell : "sh", words, error)) return false;
    const guint count = g_strv_length(*words);
    *words = g_renew(char *, *words, count + 3);
    memcpy(*words + count, (char *[]){g_strdup("-c"), g_strdup(command), NULL}, 3 * sizeof(char *));
    return true;
}

static guint length_of(const char *const *list) {
    return list ? g_strv_length((char **)list) : 0;
}

static bool add_hook(const Slot *slot, const char *option, const char *const *given, char ***words, GError **error) {
    const guint count = length_of(given);
    if (count == 0) return true;
    if (count != 1 && count != slot->commands && count != slot->total)
        return fail(error, "give %s once, or once for each of the %u commands", option, slot->total);
    g_autofree char *command = scan_fill(given[slot->index % count], slot->parameters);
    return !*command || words_for(command, slot->request->shell, words, error);
}

/* What the name does not show of the scan is added to it, or several would be called the same. */
static char *name_for(const Slot *slot, const char *command) {
    const guint count = length_of(slot->request->names), place = slot->index % slot->commands;
    const bool own = count > slot->commands && slot->index < count;
    const char *pattern = own                                        ? slot->request->names[slot->index]
                          : count <= slot->commands && place < count ? slot->request->names[place]
                                                                     : command;
    g_autofree char *filled = scan_fill(pattern, slot->parameters);
    g_autoptr(GString) unseen = g_string_new(NULL);
    FOR_EACH (const Parameter, parameter, slot->parameters) {
        g_autofree char *mark = g_strconcat("{", parameter->name, "}", NULL);
        if (!own && !strstr(pattern, mark))
            g_string_append_printf(unseen, ", %s = %s", parameter->name, parameter->value);
    }
    return unseen->len ? g_strdup_printf("%s (%s)", filled, unseen->str + 2) : g_steal_pointer(&filled);
}

static bool fill_entrant(Entrant *entrant, const Slot *slot, const char *command, GError **error) {
    const DiffRequest *request = slot->request;
    entrant->side->name = name_for(slot, command);
    entrant->side->command = scan_fill(command, slot->parameters);
    entrant->input = scan_fill(request->input, slot->parameters);
    entrant->output = scan_fill(request->output, slot->parameters);
    return words_for(entrant->side->command, request->shell, &entrant->words, error) &&
           add_hook(slot, "--setup", request->setup, &entrant->setup, error) &&
           add_hook(slot, "--prepare", request->prepare, &entrant->prepare, error) &&
           add_hook(slot, "--conclude", request->conclude, &entrant->conclude, error) &&
           add_hook(slot, "--cleanup", request->cleanup, &entrant->cleanup, error);
}

GPtrArray *lineup_create(char *const *commands, const DiffRequest *request, Comparison *comparison, GError **error) {
    const guint count = g_strv_length((char **)commands), total = count * scan_size(request->scan);
    if (total > MOST_COMMANDS) return fail(error, "that makes more than %d commands", MOST_COMMANDS), NULL;
    if (length_of(request->names) > total) return fail(error, "there are more names than commands"), NULL;
    g_autoptr(GPtrArray) lineup = g_ptr_array_new_with_free_func(entrant_destroy);
    for (guint i = 0; i < total; i++) {
        Entrant *entrant = g_new0(Entrant, 1);
        g_ptr_array_add(lineup, entrant);
        entrant->side = schema_append(comparison->commands, &side_schema);
        scan_pick(request->scan, i / count, entrant->side->parameters);
        const Slot slot = {request, i, total, count, entrant->side->parameters};
        if (!fill_entrant(entrant, &slot, commands[i % count], error)) return NULL;
    }
    return g_steal_pointer(&lineup);
}

Variant entrant_variant(const Entrant *entrant) {
    return (Variant){entrant->words, .prepare = entrant->prepare, .conclude = entrant->conclude,
                     .input = entrant->input, .output = entrant->output};
}

static bool same_words(char **one, char **other) {
    return one && other ? g_strv_equal((const char *const *)one, (const char *const *)other) : one == other;
}

bool lineup_shares_setup(const GPtrArray *lineup) {
    const Entrant *first = lineup->pdata[0];
    FOR_EACH (const Entrant, entrant, lineup)
        if (!same_words(entrant->setup, first->setup) || !same_words(entrant->cleanup, first->cleanup)) return false;
    return true;
}
