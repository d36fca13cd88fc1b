/* The hot functions, lines and modules. */
#include "profile/stack_reading.h"
#include "profile/summary.h"
#include "symbols/tail_calls.h"

enum { FEWEST_PAIRS = 20, MAX_STACKS_NAMED = 4000, MAX_PLACES = 60, MAX_MODULES = 100 };

static int hotter_first(const void *a, const void *b) {
    return larger_first((*(HotPlace *const *)a)->seconds, (*(HotPlace *const *)b)->seconds);
}

/* Takes the place. `known` finds the list's entries by key. */
static void add_hot_place(GPtrArray *list, GHashTable *known, Place *where, double seconds) {
    char *key = place_key(where);
    HotPlace *hot = g_hash_table_lookup(known, key);
    if (hot) {
        schema_destroy(&place_schema, where);
    } else {
        hot = schema_append(list, &hot_place_schema);
        hot->where = where;
    }
    g_hash_table_insert(known, key, hot);
    hot->seconds += seconds;
}

static void keep_hottest(GPtrArray *list) {
    g_ptr_array_sort(list, hotter_first);
    g_ptr_array_set_size(list, MIN(list->len, MAX_PLACES));
}

static int heavier_first(const void *a, const void *b) {
    return larger_first((*(Stack *const *)a)->seconds, (*(Stack *const *)b)->seconds);
}

typedef struct {
    const Stack *heaviest;
    double seconds, serial_s;
} Line;

static int hotter_line_first(const void *a, const void *b) {
    return larger_first((*(Line *const *)a)->seconds, (*(Line *const *)b)->seconds);
}

static GPtrArray *lines_of(const GPtrArray *stacks) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(StackReader) reader = stack_reader_create();
    FOR_EACH (const Stack, stack, stacks) {
        if (!stack->depth || stack_index >= MAX_STACKS_NAMED) continue;
        const char *key = stack_read(reader, stack)->key;
        Line *line = g_hash_table_lookup(known, key);
        if (!line) g_ptr_array_add(lines, line = g_memdup2(&(Line){stack}, sizeof *line));
        g_hash_table_insert(known, (void *)key, line);
        line->seconds += stack->seconds;
        line->serial_s += stack->serial_s;
    }
    g_ptr_array_sort(lines, hotter_line_first);
    return lines;
}

static void summarise_lines(const GPtrArray *stacks, double scale, Profile *profile) {
    g_autoptr(GPtrArray) lines = lines_of(stacks);
    const Line *serial = NULL;
    FOR_EACH (const Line, line, lines) {
        if (line->serial_s > (serial ? serial->serial_s : 0)) serial = line;
        if (line_index >= MAX_PLACES) continue;
        HotPlace *hot = schema_append(profile->lines, &hot_place_schema);
        hot->where = place_of_calls(line->heaviest->frames, line->heaviest->depth);
        hot->seconds = line->seconds * scale;
    }
    if (serial && profile->parallel_s > 0)
        profile->serial = place_of_calls(serial->heaviest->frames, serial->heaviest->depth);
}

static Place *place_of_function(CodeAddress code) {
    Symbol function = {.start = code.offset & -UINT64_C(0x1000)};
    module_function(code.module, code.offset, &function);
    Place *place = schema_create(&place_schema);
    place->function = g_strdup(function.name);
    place->module = g_strdup(module_path(code.module));
    place->offset = function.start;
    return place;
}

static ModuleUse *use_of(GHashTable *uses, Module *module, Profile *profile) {
    ModuleUse *use = g_hash_table_lookup(uses, module);
    if (use) return use;
    g_hash_table_insert(uses, module, use = schema_append(profile->modules, &module_use_schema));
    *use = (ModuleUse){.path = g_strdup(module_path(module)),
                       .build_id = g_strdup(module_build_id(module)),
                       .runtime = module_is_runtime(module),
                       .generated = module_is_generated(module)};
    use->sanitized = !use->runtime && module_tracing_traits(module) & TRAIT_SANITIZED;
    use->has_lines = !use->runtime && module_has_lines(module);
    return use;
}

static int more_used_first(const void *a, const void *b) {
    return larger_first((*(ModuleUse *const *)a)->seconds, (*(ModuleUse *const *)b)->seconds);
}

static void summarise_code(const GPtrArray *stacks, double scale, Profile *profile) {
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Stack, stack, stacks) {
        const CodeAddress code = stack->depth ? stack->frames[0] : (CodeAddress){0};
        for (size_t i = 1; i < stack->depth; i++)
            if (stack->frames[i].module) use_of(uses, stack->frames[i].module, profile);
        if (!code.module) continue;
        if (stack->seconds > 0)
            add_hot_place(profile->functions, functions, place_of_function(code), stack->seconds * scale);
        ModuleUse *use = use_of(uses, code.module, profile);
        use->seconds += stack->seconds * scale;
        if (use->has_lines && stack_index < MAX_STACKS_NAMED && module_is_unoptimised_at(code.module, code.offset))
            use->unoptimised_s += stack->seconds * scale;
    }
    keep_hottest(profile->functions);
    g_ptr_array_sort(profile->modules, more_used_first);
    g_ptr_array_set_size(profile->modules, MIN(profile->modules->len, MAX_MODULES));
}

/* If the samples fell evenly on n lines, one pair in n would share a line. */
static double sampled_code_bytes(const Aggregator *aggregator) {
    g_autoptr(GHashTable) lines = g_hash_table_new_full(code_hash, code_equal, g_free, NULL);
    double samples = 0, pairs = 0;
    FOR_EACH_VALUE (const InstructionStats, stats, aggregator->instructions) {
        if (!stats->time) continue;
        const CodeAddress line = {stats->code.module, stats->code.offset / LINE_BYTES};
        const size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(lines, &line)), own = stats->time->samples;
        g_hash_table_insert(lines, g_memdup2(&line, sizeof line), GSIZE_TO_POINTER(before + own));
        pairs += own * (before + (own - 1) / 2.0);
        samples += own;
    }
    return pairs >= FEWEST_PAIRS ? LINE_BYTES * samples * (samples - 1) / 2 / pairs : NAN;
}

void summarise_places(Aggregator *aggregator, const Scales *scales, Profile *profile) {
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();
    FOR_EACH_VALUE (Stack, stack, aggregator->stacks) g_ptr_array_add(stacks, stack);
    g_ptr_array_sort(stacks, heavier_first);
    profile->sampled_code_bytes = sampled_code_bytes(aggregator);
    summarise_code(stacks, scales->user, profile);
    guint sampled = 0;
    while (sampled < stacks->len && ((Stack *)stacks->pdata[sampled])->seconds > 0) sampled++;
    g_ptr_array_set_size(stacks, sampled);
    summarise_lines(stacks, scales->user, profile);
}
