#include "report/annotate/listing.h"

#include "model/annotation.h"
#include "profile/skid.h"
#include "report/annotate/notes.h"

#include <inttypes.h>
#include <unistd.h>

#define WORTH_A_WARNING 0.05 /* of the function's time */

enum { NEIGHBOURHOOD = 16, MOST_SOURCE_WARNINGS = 3 };

typedef struct {
    const ControlFlowGraph *cfg;
    const CodeTally **tallies; /* of each instruction; none is NULL */
    double *blamed;
    double whole;
    int64_t samples;
} Weights;

static const CodeTally no_tally;

static Weights gather(const ControlFlowGraph *cfg, const CodeTallies *all) {
    Weights weights = {cfg, g_new0(const CodeTally *, cfg->count), g_new0(double, cfg->count)};
    for (guint i = 0; i < cfg->count; i++) {
        const CodeAddress code = {cfg->module, cfg_offset(cfg, i)};
        const CodeTally *tally = weights.tallies[i] = g_hash_table_lookup(all->tallies, &code) ?: &no_tally;
        weights.blamed[i] = all->knows_landings ? tally->blamed : tally->site ? tally->site->held_s : 0;
        weights.samples += tally->samples;
        weights.whole = fmax(weights.whole, tally->whole_function);
    }
    return weights;
}

/* How busy the straight code that ends with this instruction is, going by the samples on it. */
static double traffic_through(const Weights *weights, guint index) {
    double sampled = 0;
    guint ways[MOST_WAYS_IN], length = 1;
    for (;; length++, index--) {
        sampled += weights->tallies[index]->sampled;
        if (length == NEIGHBOURHOOD || cfg_ways_in(weights->cfg, index, ways) != 1 || ways[0] + 1 != index ||
            cfg_instruction(weights->cfg, index - 1).operation == OP_BRANCH)
            return sampled / length;
    }
}

/* With no replay to go by, a sample at a join is shared among the ways in by how busy they are. */
static void move_back(const Weights *weights, guint index) {
    const double late = weights->tallies[index]->late;
    const Instruction instruction = cfg_instruction(weights->cfg, index);
    guint ways[MOST_WAYS_IN];
    const int count = is_string_operation(&instruction) ? 0 : cfg_ways_in(weights->cfg, index, ways);
    double parts[MOST_WAYS_IN], total = 0;
    for (int way = 0; way < count; way++) total += parts[way] = traffic_through(weights, ways[way]);
    for (int way = 0; way < count; way++)
        weights->blamed[ways[way]] += late * (total > 0 ? parts[way] / total : 1.0 / count);
    if (!count) weights->blamed[index] += late;
}

/* An older document has the branch's time on both already. */
static void join_fused_loads(const Weights *weights, bool counted_twice) {
    for (guint i = 1; i < weights->cfg->count; i++) {
        if (weights->blamed[i] <= 0) continue;
        const Instruction load = cfg_instruction(weights->cfg, i - 1);
        const Instruction branch = cfg_instruction(weights->cfg, i);
        if (!is_fused_load(&load, &branch)) continue;
        double *pair = &weights->blamed[i - 1];
        pair[0] = counted_twice ? fmax(pair[0], pair[1]) : pair[0] + pair[1];
        pair[1] = 0;
    }
}

static char *text_of(const ControlFlowGraph *cfg, guint index, bool att) {
    size_t count;
    const uint8_t *bytes = cfg_bytes(cfg, index, &count);
    char *known = instruction_text(bytes, count, cfg_offset(cfg, index), att);
    if (known) return known;
    const Operation operation = cfg_instruction(cfg, index).operation;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "(%s) 0x", operation == OP_FORBIDDEN ? "unknown" : operation_names[operation]);
    while (count--) g_string_append_printf(text, "%02x", bytes[count]);
    return g_string_free(text, false);
}

static char *name_referred_to(Module *module, uint64_t offset, const Instruction *instruction) {
    const MemoryAccess *access = &instruction->accesses[0];
    Symbol symbol = {0};
    offset += instruction->target ?: access->displacement;
    if (instruction->target)
        module_function(module, offset, &symbol);
    else if (access->from_pc)
        module_variable(module, offset, &symbol);
    if (!symbol.name || offset == symbol.start) return g_strdup(symbol.name);
    return g_strdup_printf("%s+%" PRIu64, symbol.name, offset - symbol.start);
}

static ListedInstruction *list_instruction(const ControlFlowGraph *cfg, guint index, bool att, GPtrArray *list) {
    const Instruction instruction = cfg_instruction(cfg, index);
    ListedInstruction *listed = schema_append(list, &listed_instruction_schema);
    listed->offset = cfg_offset(cfg, index);
    listed->text = text_of(cfg, index, att);
    guint target;
    if (cfg_target(cfg, index, &target))
        listed->target = cfg_offset(cfg, target);
    else
        listed->refers_to = name_referred_to(cfg->module, listed->offset, &instruction);
    listed->closes_loop = listed->target && cfg_closes_loop(cfg, index);
    return listed;
}

static void add_notes(const Weights *weights, double whole, const GPtrArray *instructions) {
    int64_t runs = 0;
    FOR_EACH (ListedInstruction, listed, instructions) {
        const CodeTally *tally = weights->tallies[listed_index];
        const Operation operation = cfg_instruction(weights->cfg, listed_index).operation;
        g_assert(tally);
        runs += tally->entered;
        if (tally->site && tally->site->operation == operation) note_traced(tally->site, whole, listed->notes);
        note_recorded(tally, operation == OP_BRANCH, runs, listed->notes);
        runs = operation == OP_JUMP || operation == OP_RETURN ? 0 : MAX(runs - tally->left, 0);
    }
}

static bool is_same_line(const SourceFrame *a, const SourceFrame *b) {
    return a->line == b->line && g_strcmp0(a->file, b->file) == 0 && g_strcmp0(a->function, b->function) == 0;
}

static void add_lines(Module *module, const GPtrArray *instructions) {
    const SourceFrame *above = &(SourceFrame){0};
    FOR_EACH (ListedInstruction, listed, instructions) {
        const SourceFrame *frame = module_line(module, listed->offset);
        if (!frame->file || is_same_line(frame, above)) continue;
        listed->where = place_of_line((CodeAddress){module, listed->offset});
        above = frame;
    }
}

/* A place has no text when its file is out of reach, or has been edited since the build. */
static void warn_of_sources(const ControlFlowGraph *cfg, const GPtrArray *instructions, GPtrArray *warnings) {
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const ListedInstruction, listed, instructions)
        if (listed->where && listed->where->text) g_hash_table_add(settled, listed->where->file);
    int count = 0;
    FOR_EACH (const ListedInstruction, listed, instructions) {
        if (!listed->where || !g_hash_table_add(settled, listed->where->file) || count++ >= MOST_SOURCE_WARNINGS)
            continue;
        const char *file = listed->where->file;
        if (access(file, R_OK) != 0)
            texts_add(warnings, "The source %s cannot be read: %s.", file, g_strerror(errno));
        else
            texts_add(warnings, "The source %s is newer than the binary, so its text is not shown.", file);
    }
    if (g_hash_table_size(settled) || module_is_runtime(cfg->module)) return;
    texts_add(warnings, "%s has no %s for this code: build it with -g%s.", module_path(cfg->module),
              cfg->symbol.name ? "line numbers" : "names or line numbers",
              cfg->symbol.name ? "" : ", and do not strip it");
}

static void warn_of_rest(double placed, const CodeTallies *tallies, GPtrArray *warnings) {
    if (placed > 1 - WORTH_A_WARNING) return;
    texts_add(warnings,
              "The Run puts %.0f%% of this function's time on no instruction: %s. `cpuwhy record` keeps every sample.",
              100 * (1 - placed),
              tallies->knows_landings
                  ? "that is in the kernel or the allocator, or spread too thinly to be kept"
                  : "an earlier cpuwhy saved it, with only the instructions that a cause could name");
}

static Place *place_of_cfg(const ControlFlowGraph *cfg) {
    Place *place = place_of_code((CodeAddress){cfg->module, cfg->symbol.start});
    if (g_strcmp0(place->function, cfg->symbol.name) == 0) return place;
    schema_destroy(&place_schema, place); /* it starts with something inlined */
    place = schema_create(&place_schema);
    place->function = g_strdup(cfg->symbol.name);
    place->module = g_strdup(module_path(cfg->module));
    place->offset = cfg->symbol.start;
    return place;
}

void list_function(const ControlFlowGraph *cfg, const CodeTallies *tallies, bool att, Run *run) {
    const Weights weights = gather(cfg, tallies);
    g_autofree const CodeTally **by_instruction = weights.tallies;
    g_autofree double *blamed = weights.blamed;
    double placed = 0, sampled = 0;
    for (guint i = 0; i < cfg->count; i++)
        if (by_instruction[i]->late > 0) move_back(&weights, i);
    if (tallies->moved) join_fused_loads(&weights, !tallies->knows_landings);
    for (guint i = 0; i < cfg->count; i++) placed += blamed[i], sampled += by_instruction[i]->sampled;
    const double whole = fmax(placed, weights.whole);

    Annotation *annotation = run->annotation = schema_create(&annotation_schema);
    annotation->where = place_of_cfg(cfg);
    annotation->event = g_strdup(tallies->event);
    annotation->share = fmin(ratio(whole, tallies->total), 1);
    annotation->samples = tallies->counts_samples ? weights.samples : UNKNOWN;
    annotation->source = SOURCE_SAMPLED;
    annotation->moved = tallies->moved;
    for (guint i = 0; i < cfg->count; i++) {
        ListedInstruction *listed = list_instruction(cfg, i, att, annotation->instructions);
        listed->share = ratio(blamed[i], whole);
        if (tallies->knows_landings) listed->sampled_share = ratio(by_instruction[i]->sampled, fmax(whole, sampled));
    }
    add_notes(&weights, whole, annotation->instructions);
    add_lines(cfg->module, annotation->instructions);
    warn_of_sources(cfg, annotation->instructions, run->warnings);
    if (whole > 0) warn_of_rest(fmax(placed, sampled) / whole, tallies, run->warnings);
}
