#include "report/memory.h"

#include "base/ranking.h"
#include "formats/perf_data/data_source.h"
#include "sim/instruction_stats.h"

enum { MOST_INSTRUCTIONS = 1 << 16, MOST_NAMED = 5000, MOST_KEPT = 100 };

typedef struct {
    double samples, timed, cycles;
} LevelTally;

typedef struct {
    CodeAddress code;
    const char *data; /* by majority */
    int32_t data_votes;
    int64_t loads, stores, tlb_misses, locked;
    LevelTally all, levels[SERVED_COUNT];
} Accesses;

typedef struct {
    Recording *recording;
    GHashTable *instructions; /* Accesses */
    Accesses total;
} MemoryTallies;

const char *memory_trace_hint(const Recording *recording) {
    return recording_file(recording)->trace_bytes
               ? "; if its hardware trace is Arm's SPE, `perf inject --itrace=M -i FILE -o NEW` turns that into samples"
               : "";
}

/* IBS times only the loads that miss, and PEBS few stores. Samples decide among those with no latency. */
static double cost_of(const void *accesses) {
    const LevelTally *all = &((const Accesses *)accesses)->all;
    return all->cycles + all->samples / 1024;
}

static void add_level(LevelTally *sum, const LevelTally *part) {
    sum->samples += part->samples;
    sum->timed += part->timed;
    sum->cycles += part->cycles;
}

static void add_accesses(Accesses *sum, const Accesses *part) {
    sum->loads += part->loads;
    sum->stores += part->stores;
    sum->tlb_misses += part->tlb_misses;
    sum->locked += part->locked;
    add_level(&sum->all, &part->all);
    for (ServedBy level = 0; level < SERVED_COUNT; level++) add_level(&sum->levels[level], &part->levels[level]);
}

static void *begin(Recording *recording) {
    MemoryTallies *tallies = g_new(MemoryTallies, 1);
    *tallies = (MemoryTallies){recording, g_hash_table_new_full(code_hash, code_equal, g_free, NULL)};
    return tallies;
}

static void take_sample(void *state, const RecordedSample *sample) {
    MemoryTallies *tallies = state;
    const PerfSample *taken = &sample->record->sample;
    const DataSource source = data_source_decode(taken->data_source);
    if (sample->repeated || !(source.loads || source.stores)) return;
    Accesses one = {.loads = source.loads,
                    .stores = !source.loads,
                    .tlb_misses = source.missed_tlb,
                    .locked = source.locked,
                    .all = {1, taken->weight > 0, taken->weight}};
    one.levels[source.level] = one.all;
    Accesses *accesses = tally_for(tallies->instructions, &sample->code, sizeof sample->code, sizeof *accesses,
                                   MOST_INSTRUCTIONS, cost_of);
    add_accesses(accesses, &one);
    add_accesses(&tallies->total, &one);
    const char *data = process_describe_data(sample->thread->process, taken->address, false);
    if (vote(&accesses->data_votes, data == accesses->data)) accesses->data = data;
}

static int commoner_first(const void *a, const void *b) {
    return larger_first((*(LevelUse *const *)a)->samples, (*(LevelUse *const *)b)->samples);
}

static double mean_cycles(const LevelTally *tally) {
    return tally->timed ? tally->cycles / tally->timed : NAN;
}

static void describe(const Accesses *accesses, const LevelTally *whole, AccessLine *line) {
    line->data = g_strdup(accesses->data);
    line->share = whole->cycles ? accesses->all.cycles / whole->cycles : accesses->all.samples / whole->samples;
    line->loads = accesses->loads;
    line->stores = accesses->stores;
    line->tlb_misses = accesses->tlb_misses;
    line->locked = accesses->locked;
    line->latency_cycles = mean_cycles(&accesses->all);
    for (ServedBy level = 0; level < SERVED_COUNT; level++)
        if (accesses->levels[level].samples)
            *(LevelUse *)schema_append(line->levels, &level_use_schema) =
                (LevelUse){level, accesses->levels[level].samples, mean_cycles(&accesses->levels[level])};
    g_ptr_array_sort(line->levels, commoner_first);
}

/* Adds each instruction to the costliest one on its line of source. */
static GHashTable *merge_by_line(GHashTable *instructions) {
    GHashTable *lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) costliest = heaviest_values(instructions, cost_of, MOST_NAMED);
    FOR_EACH (Accesses, accesses, costliest) {
        Place *place = place_of_line(accesses->code);
        g_autofree char *key = place_key(place);
        schema_destroy(&place_schema, place);
        Accesses *line = g_hash_table_lookup(lines, key);
        if (line)
            add_accesses(line, accesses);
        else
            g_hash_table_insert(lines, g_steal_pointer(&key), accesses);
    }
    return lines;
}

static bool finish(void *state, Run *run, GError **error) {
    g_autofree MemoryTallies *tallies = state;
    g_autoptr(GHashTable) instructions = tallies->instructions;
    if (!run) return false;
    if (!tallies->total.all.samples)
        return fail(error,
                    "the recording has no memory samples: make one with `cpuwhy record -d -- CMD`, on a CPU that "
                    "samples loads (most VMs do not, and AMD's need root before Linux 6.14; `cpuwhy -- CMD` traces "
                    "them anywhere)%s",
                    memory_trace_hint(tallies->recording));
    AccessProfile *profile = run->access_profile = schema_create(&access_profile_schema);
    profile->source = SOURCE_SAMPLED;
    describe(&tallies->total, &tallies->total.all, &profile->total);
    g_autoptr(GHashTable) lines = merge_by_line(instructions);
    g_autoptr(GPtrArray) costliest = heaviest_values(lines, cost_of, MOST_KEPT);
    FOR_EACH (const Accesses, accesses, costliest) {
        AccessLine *line = schema_append(profile->lines, &access_line_schema);
        line->where = place_of_line(accesses->code);
        describe(accesses, &tallies->total.all, line);
    }
    return true;
}

const RecordingVisitor memory_sample_visitor = {.begin = begin, .sample = take_sample, .finish = finish};
