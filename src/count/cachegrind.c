#include "count/cachegrind.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Each is the sum of some of Cachegrind's columns. */
static const struct {
    const char *name, *columns[3];
} events[] = {
    {"instructions:u", {"Ir"}},
    {"branches:u", {"Bc", "Bi"}},
    {"branch-misses:u", {"Bcm", "Bim"}},
    {"L1-dcache-loads:u", {"Dr"}},
    {"L1-dcache-load-misses:u", {"D1mr"}},
    {"L1-dcache-stores:u", {"Dw"}},
    {"L1-dcache-store-misses:u", {"D1mw"}},
    {"L1-icache-load-misses:u", {"I1mr"}},
    {"LLC-load-misses:u", {"DLmr"}},
    {"LLC-store-misses:u", {"DLmw"}},
};

typedef struct {
    double totals[G_N_ELEMENTS(events)];
    GHashTable *largest; /* command -> the most instructions of any process that ran it */
    bool undecodable;
} Tally;

/* The number of sets must be a power of two, so the ways take up the difference. */
SimulatedCache cachegrind_nearest(const Cache *cache, int64_t usual_bytes) {
    const int64_t line = cache && (cache->line_bytes == 128 || cache->line_bytes == 256) ? cache->line_bytes : 64;
    const int64_t bytes = CLAMP(cache && cache->bytes > 0 ? cache->bytes : usual_bytes, 4 * KIB, 1024 * MIB);
    const int64_t ways = CLAMP(cache && cache->ways > 0 ? cache->ways : 8, 1, bytes / line);
    const int64_t sets = INT64_C(1) << (g_bit_storage(bytes / line / ways) - 1);
    const int64_t fitted_ways = llround((double)bytes / line / sets);
    return (SimulatedCache){sets * fitted_ways * line, fitted_ways, line};
}

char **cachegrind_command(char *const *words, const SimulatedCache caches[3], const char *directory) {
    g_autoptr(GString) place = g_string_new(directory);
    g_string_replace(place, "%", "%%", 0);
    GPtrArray *command = g_ptr_array_new();
    static const char *const fixed[] = {"valgrind", "--command-line-only=yes", "--tool=cachegrind", "--vgdb=no",
                                        "--trace-children=yes"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) texts_add(command, "%s", fixed[i]);
    texts_add(command, "--cache-sim=%s", caches ? "yes" : "no");
    texts_add(command, "--branch-sim=%s", caches ? "yes" : "no");
    static const char *const levels[] = {"I1", "D1", "LL"};
    for (size_t i = 0; caches && i < G_N_ELEMENTS(levels); i++)
        texts_add(command, "--%s=%" PRId64 ",%" PRId64 ",%" PRId64, levels[i], caches[i].bytes, caches[i].ways,
                  caches[i].line_bytes);
    texts_add(command, "--cachegrind-out-file=%s/counts.%%p", place->str);
    texts_add(command, "--log-file=%s/log.%%p", place->str);
    texts_add(command, "--");
    for (; *words; words++) texts_add(command, "%s", *words);
    g_ptr_array_add(command, NULL);
    return (char **)g_ptr_array_free(command, false);
}

/* The rest of the last line that starts with the key, or NULL. */
static char *value_after(const char *text, const char *key) {
    const char *found = g_strrstr(text, key);
    return found ? g_strndup(found + strlen(key), strcspn(found + strlen(key), "\n")) : NULL;
}

static void add_process(Tally *tally, const char *text) {
    g_autofree char *heading = value_after(text, "\nevents: "), *summary = value_after(text, "\nsummary: ");
    g_autofree char *command = value_after(text, "\ncmd: ");
    if (!heading || !summary || !command) return;
    g_auto(GStrv) columns = g_strsplit(heading, " ", -1), values = g_strsplit(summary, " ", -1);
    const double before = tally->totals[0];
    for (size_t column = 0; columns[column] && values[column]; column++)
        for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
            if (g_strv_contains(events[i].columns, columns[column]))
                tally->totals[i] += g_ascii_strtod(values[column], NULL);
    const gsize most = MAX(GPOINTER_TO_SIZE(g_hash_table_lookup(tally->largest, command)), tally->totals[0] - before);
    g_hash_table_insert(tally->largest, g_steal_pointer(&command), GSIZE_TO_POINTER(most));
}

static void take_files(Tally *tally, const char *directory) {
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL), *text = NULL;
        g_file_get_contents(path, &text, NULL, NULL);
        remove(path);
        if (text && g_str_has_prefix(name, "counts.")) add_process(tally, text);
        if (text && g_str_has_prefix(name, "log.")) tally->undecodable |= !!strstr(text, "Unrecognised instruction");
    }
    remove(directory);
}

/* A forked process starts with a copy of its parent's counts, and its file does not say how many those were. */
Simulation cachegrind_collect(const char *directory) {
    g_autoptr(GHashTable) largest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tally tally = {.largest = largest};
    take_files(&tally, directory);
    double certain = 0;
    FOR_EACH_VALUE (void, most, largest) certain += GPOINTER_TO_SIZE(most);
    GPtrArray *counts = g_ptr_array_new_with_free_func(count_schema.destroy);
    for (size_t i = 0; tally.totals[0] > 0 && i < G_N_ELEMENTS(events); i++) {
        Count *count = schema_append(counts, &count_schema);
        count->name = g_strdup(events[i].name);
        count->value = tally.totals[i];
        count->source = SOURCE_SIMULATED;
    }
    return (Simulation){counts, 1 - ratio(certain, tally.totals[0]), tally.undecodable};
}
