/* Runs a replay's accesses through the machine's L1d, and notes of each miss what decides its cost: how long ago the
 * line was last used, whether a prefetcher could foresee it, and whether it had to wait for another miss. */
#include "sim/trace.h"
#include "sim/working_set.h"

#include <string.h>

enum {
    LINES_PER_PAGE = SMALL_PAGE_BYTES / LINE_BYTES, /* only these bits of a set's number survive translation */
    RECENT_PAGES = 64,                              /* about a first-level TLB */
    STREAMS = 16,                                   /* that a prefetcher follows at once */
    SPILLS = 256,
    MOST_IN_FLIGHT = 32,
    MOST_OPEN_LINES = 256,
};

typedef struct {
    uint64_t line, used; /* the second has a bit for each byte */
    AccessTally *fetcher;
    uint32_t step, depth; /* of its fetch */
} Way;

typedef struct {
    uint64_t address;
    uint32_t depth;
} Spill;

typedef struct {
    uint64_t line, filled; /* the second has a bit for each byte */
} OpenLine;

typedef struct {
    uint64_t line;
    uint32_t length, depth; /* the second is that of its last line's value */
} LineRun;

/* What starts afresh with each replay. */
typedef struct {
    uint32_t fetches, set_fetches[LINES_PER_PAGE];
    uint64_t recent_pages[RECENT_PAGES];
    LineRun streams[STREAMS];
    unsigned next_stream;
    uint32_t depth[SLOT_COUNT]; /* how many unforeseeable misses, one after another, a value has waited for */
    size_t in_flight[MOST_IN_FLIGHT], issued, retired; /* a queue of the steps that missed, within the core's window */
    Spill spills[SPILLS];                              /* the same for values in memory */
    OpenLine open_lines[MOST_OPEN_LINES];              /* of non-temporal stores, the latest first */
} Recent;

struct CacheModel {
    size_t sets, ways, window, step;
    Way *cache;            /* each set's most recent first */
    GHashTable *last_uses; /* of lines that have left L1: both counts of fetches at the time */
    GHashTable *pages;
    SeenMembers seen_members;
    Recent recent;
    const Trace *trace;
    bool warm;
};

CacheModel *cache_model_create(const Geometry *geometry, const Costs *costs) {
    CacheModel *model = g_new0(CacheModel, 1);
    model->window = costs->window;
    model->ways = CLAMP(geometry->l1_ways, 1, 64);
    model->sets = MAX(geometry->l1_bytes / LINE_BYTES / model->ways, 1);
    model->cache = g_new0(Way, model->sets * model->ways);
    model->last_uses = g_hash_table_new(NULL, NULL);
    model->pages = g_hash_table_new(NULL, NULL);
    seen_members_init(&model->seen_members);
    return model;
}

void cache_model_destroy(CacheModel *model) {
    seen_members_deinit(&model->seen_members);
    g_hash_table_unref(model->pages);
    g_hash_table_unref(model->last_uses);
    g_free(model->cache);
    g_free(model);
}

static void credit_use(const Way *way) {
    if (!way->fetcher) return;
    way->fetcher->lines_fetched++;
    way->fetcher->used_bytes += __builtin_popcountll(way->used);
}

/* Makes the line its set's most recent. */
static Way *touch_line(CacheModel *model, uint64_t address, unsigned bytes, AccessTally *fetcher) {
    const uint64_t line = address / LINE_BYTES;
    Way *set = &model->cache[line % model->sets * model->ways];
    size_t way = 0;
    while (way + 1 < model->ways && set[way].line != line) way++;
    const bool missed = set[way].line != line;
    if (missed) credit_use(&set[way]);
    Way found = missed ? (Way){.line = line, .fetcher = fetcher, .step = model->step} : set[way];
    found.used |= byte_mask(address, bytes);
    memmove(set + 1, set, way * sizeof *set);
    set[0] = found;
    return set;
}

/* Of the two lines of a split access, the one that missed. */
static Way *touch_lines(CacheModel *model, uint64_t address, unsigned bytes, AccessTally *fetcher) {
    Way *first = touch_line(model, address, bytes, fetcher);
    const unsigned within = LINE_BYTES - address % LINE_BYTES;
    if (bytes <= within) return first;
    Way *second = touch_line(model, address + within, bytes - within, fetcher);
    return first->step == model->step ? first : second;
}

/* The run of neighbouring lines that this one continues or begins. */
static LineRun *extend_run(Recent *recent, uint64_t line) {
    LineRun *run = recent->streams;
    while (run < recent->streams + STREAMS && line - run->line + 1 > 2) run++;
    if (run == recent->streams + STREAMS) {
        run = &recent->streams[recent->next_stream++ % STREAMS];
        *run = (LineRun){0};
    }
    run->line = line;
    run->length++;
    return run;
}

static void note_reuse(CacheModel *model, AccessTally *tally, uint64_t line) {
    const uint32_t fetches = ++model->recent.fetches, set_fetches = ++model->recent.set_fetches[line % LINES_PER_PAGE];
    const uint64_t last_use = (uint64_t)g_hash_table_lookup(model->last_uses, (void *)line);
    g_hash_table_insert(model->last_uses, (void *)line, (void *)((uint64_t)fetches << 32 | set_fetches));
    if (!last_use) working_set_add(&tally->lines, &model->seen_members, model->trace->number, line, model->warm);
    if (!model->warm) return;
    tally->first_touches += !last_use;
    if (!last_use) return;
    tally->repeats++;
    tally->log_reuse += log2f(fetches - (last_use >> 32));
    tally->log_crowded += log2f(set_fetches - (uint32_t)last_use);
}

static void note_page(CacheModel *model, AccessTally *tally, uint64_t address, unsigned bytes) {
    const uint64_t page = address / SMALL_PAGE_BYTES;
    uint64_t *recent = &model->recent.recent_pages[(page * 0x9e3779b97f4a7c15 >> 32) % RECENT_PAGES];
    if (*recent != page && g_hash_table_add(model->pages, (void *)page))
        working_set_add(&tally->pages, &model->seen_members, model->trace->number, page, model->warm);
    if (model->warm) {
        const bool splits_page = address % SMALL_PAGE_BYTES + bytes > SMALL_PAGE_BYTES;
        tally->page_changes += *recent != page;
        tally->page_splits += splits_page;
        tally->line_splits += !splits_page && address % LINE_BYTES + bytes > LINE_BYTES;
    }
    *recent = page;
}

/* The range is kept for one mapping, the one that most of the instruction's misses go to. */
static void note_range(const CacheModel *model, AccessTally *tally, uint64_t address) {
    const AddressRange mapping = model->trace->mapping_at(model->trace->space, address);
    const bool inside =
        tally->high && (tally->mapping.start == mapping.start || (address >= tally->low && address <= tally->high));
    if (vote(&tally->mapping_votes, inside)) {
        tally->mapping = mapping;
        tally->low = tally->high = address;
        tally->described_s = 0;
    } else if (inside) {
        tally->mapping.end = MAX(tally->mapping.end, mapping.end); /* a heap grows */
        tally->low = MIN(tally->low, address);
        tally->high = MAX(tally->high, address);
    }
}

/* Returns whether the step is the same as the last. Only such a step has a vote, or a stray one could end as the
 * stride. */
static bool note_stride(const CacheModel *model, AccessTally *tally, uint64_t address) {
    const int64_t step = address - tally->last_address;
    const bool same_replay = tally->replay == model->trace->number, steady = same_replay && step == tally->last_step;
    if (steady && vote(&tally->stride_votes, step == tally->stride)) tally->stride = step;
    tally->strided += model->warm && steady && step == tally->stride;
    tally->replay = model->trace->number;
    tally->last_address = address;
    tally->last_step = step;
    return steady;
}

static size_t misses_in_flight(CacheModel *model) {
    Recent *recent = &model->recent;
    while (recent->retired < recent->issued &&
           (recent->issued - recent->retired == MOST_IN_FLIGHT ||
            recent->in_flight[recent->retired % MOST_IN_FLIGHT] + model->window < model->step))
        recent->retired++;
    recent->in_flight[recent->issued++ % MOST_IN_FLIGHT] = model->step;
    return recent->issued - recent->retired;
}

/* A write-combining buffer holds its line until that is full, or others are needed. */
static void note_open_line(CacheModel *model, AccessTally *tally, uint64_t address, unsigned bytes) {
    OpenLine *lines = model->recent.open_lines, own = {address / LINE_BYTES, byte_mask(address, bytes)};
    size_t age = 0;
    while (age + 1 < MOST_OPEN_LINES && lines[age].line != own.line) age++;
    if (lines[age].line == own.line && lines[age].filled != UINT64_MAX) {
        own.filled |= lines[age].filled;
        if (model->warm) tally->refills++, tally->open_lines += age + 1;
    }
    memmove(lines + 1, lines, age * sizeof *lines);
    lines[0] = own;
}

/* Returns how many misses the loaded value has waited for. */
static uint32_t simulate_access(CacheModel *model, AccessTally *tally, uint64_t address, unsigned bytes,
                                uint32_t depth) {
    const bool steady = note_stride(model, tally, address);
    note_page(model, tally, address, bytes);
    Way *way = touch_lines(model, address, bytes, model->warm ? tally : NULL);
    const bool missed = way->step == model->step;
    if (missed || !tally->high) note_range(model, tally, address);
    if (!missed)
        return model->step - way->step < model->window ? MAX(depth, way->depth) : depth; /* it may be on its way */
    /* Links that happen to lie evenly are fetched ahead only by a prefetcher, which keeps within a page. */
    const bool far_link = depth > tally->last_depth && llabs(tally->last_step) >= SMALL_PAGE_BYTES;
    LineRun *run = extend_run(&model->recent, way->line);
    /* Nothing fetches the second line of a record ahead: it comes along with the first. */
    const bool second_line = run->length == 2 && depth < run->depth;
    const bool streams = run->length > 1 && !second_line, foreseeable = streams || (steady && !far_link);
    const size_t in_flight = streams ? MOST_IN_FLIGHT : misses_in_flight(model);
    tally->overlap += model->warm ? in_flight : 0;
    note_reuse(model, tally, way->line);
    tally->foreseeable += model->warm && foreseeable;
    tally->chained += model->warm && !foreseeable && !second_line && depth > tally->last_depth;
    tally->last_depth = depth;
    return run->depth = way->depth = depth + !foreseeable;
}

static uint32_t deepest(const Recent *recent, uint64_t slots) {
    uint32_t depth = 0;
    for (; slots; slots &= slots - 1) depth = MAX(depth, recent->depth[__builtin_ctzll(slots)]);
    return depth;
}

static void simulate_step(CacheModel *model, TraceStep *step) {
    InstructionStats *stats = step->stats;
    const Instruction *instruction = &stats->instruction;
    Recent *recent = &model->recent;
    uint32_t depth = deepest(recent, instruction->reads);
    if (instruction->access_count) {
        const MemoryAccess *access = main_access(stats);
        const uint64_t address = step->addresses[0];
        Spill *spill = &recent->spills[address / sizeof(uint64_t) % SPILLS];
        if (!stats->access) stats->access = g_new0(AccessTally, 1);
        const uint32_t fetches = recent->fetches;
        const uint32_t loaded =
            simulate_access(model, stats->access, address, access->bytes, deepest(recent, instruction->address_reads));
        if (recent->fetches != fetches) step->flags |= STEP_MISSED_L1;
        stats->access->guessed += model->warm && (step->flags & STEP_GUESSED_ADDRESS);
        if (access->non_temporal) note_open_line(model, stats->access, address, access->bytes);
        if (access->loads) depth = MAX(depth, MAX(loaded, spill->address == address ? spill->depth : 0));
        if (access->stores) *spill = (Spill){address, depth};
    }
    for (uint64_t slots = instruction->writes; slots; slots &= slots - 1) recent->depth[__builtin_ctzll(slots)] = depth;
}

void simulate_caches(const Trace *trace, CacheModel *model) {
    model->trace = trace;
    model->recent = (Recent){0};
    seen_members_age(&model->seen_members, trace->time_s);
    for (size_t i = 0; i < trace->count; i++) {
        model->warm = i >= trace->warm;
        model->step = i;
        simulate_step(model, &trace->steps[i]);
        if (trace->steps[i].flags & STEP_MISPREDICTED)
            model->recent.retired = model->recent.issued; /* empties the window */
    }
    for (size_t i = 0; i < model->sets * model->ways; i++) {
        credit_use(&model->cache[i]);
        model->cache[i] = (Way){0};
    }
    g_hash_table_remove_all(model->last_uses);
    g_hash_table_remove_all(model->pages);
}
