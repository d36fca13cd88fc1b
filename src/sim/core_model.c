/* What the steps should take on an out-of-order core if every load hit L1. The core is simulated once for each Limit,
 * so the difference between two of them is what one kind of cost adds. Each cycle is charged to the instruction that
 * held up retirement, as a timer sample would be. */
#include "sim/trace.h"

enum {
    MAX_WINDOW = 1024,
    STORE_REACH = 64, /* in steps: an older store has left the store buffer, unless the core is stalled anyway */
    ALIAS_REACH = 24,
    STEADY_FORWARDS = 16, /* in a row, for a core to predict the next; as measured on Zen 5 */
    MICROCODE_CYCLES = 25,
    WARM_UP_STEPS = 2000,
};

typedef enum {
    UNIT_NONE,
    UNIT_INTEGER,
    UNIT_MULTIPLIER,
    UNIT_VECTOR,
    UNIT_FLOAT_ADDER,
    UNIT_FLOAT_MULTIPLIER,
    UNIT_DIVIDER,
    UNIT_SERIAL,
    UNIT_LOAD,
    UNIT_STORE,
    UNIT_COUNT,
} Unit;

typedef struct {
    Unit unit;
    double busy, latency;
} Work;

/* How a step's load or store meets the stores before it. */
typedef struct {
    size_t store; /* the step that it takes its bytes from, or 0 */
    bool steady, fails_to_forward, aliases;
    double load_busy, store_busy; /* extra, for crossing a line or page */
} Hazards;

typedef struct {
    double issued, retired, ready[SLOT_COUNT], free_at[UNIT_COUNT];
    double retired_at[MAX_WINDOW], stored_at[MAX_WINDOW];
} Core;

typedef struct {
    const Costs *costs;
    const Trace *trace;
    Core cores[LIMIT_COUNT];
    uint32_t last_store[SMALL_PAGE_BYTES]; /* by offset in the page, which is all that the hardware compares at first */
} Simulation;

static double later(double a, double b) {
    return a > b ? a : b;
}

static Work work_of(const Costs *costs, Operation operation) {
    const double float_busy = 1 / fmin(costs->vector_units, 2);
    switch (operation) {
    case OP_SIMPLE: return (Work){UNIT_INTEGER, 1 / costs->integer_units, 1};
    case OP_MULTIPLY: return (Work){UNIT_MULTIPLIER, 1, costs->multiply};
    case OP_DIVIDE:
    case OP_WIDE_DIVIDE:
    case OP_FLOAT_DIVIDE: {
        const DivisionCost division = costs_of_division(costs, operation);
        return (Work){UNIT_DIVIDER, division.interval, division.latency};
    }
    case OP_VECTOR: return (Work){UNIT_VECTOR, 1 / costs->vector_units, 1};
    case OP_CONVERT: return (Work){UNIT_VECTOR, float_busy, 3};
    case OP_FLOAT_ADD: return (Work){UNIT_FLOAT_ADDER, float_busy, costs->float_add};
    case OP_FLOAT_MULTIPLY: return (Work){UNIT_FLOAT_MULTIPLIER, float_busy, costs->float_multiply};
    case OP_FLOAT_FUSED: return (Work){UNIT_FLOAT_MULTIPLIER, float_busy, costs->float_fused};
    case OP_ATOMIC:
    case OP_SWAP: return (Work){UNIT_SERIAL, costs->atomic, 1};
    case OP_PAUSE:
    case OP_MICROCODED: return (Work){UNIT_SERIAL, MICROCODE_CYCLES, 1};
    default: return (Work){UNIT_NONE};
    }
}

static Work work_under(const Costs *costs, const TraceStep *step, Limit limit) {
    const Operation operation = step->stats->instruction.operation;
    Work work = work_of(costs, operation);
    if (work.unit == UNIT_DIVIDER && limit < LIMIT_DIVIDER) /* as if the compiler had multiplied instead */
        work = work_of(costs, operation == OP_FLOAT_DIVIDE ? OP_FLOAT_MULTIPLY : OP_MULTIPLY);
    if ((step->flags & STEP_DENORMAL) && limit >= LIMIT_HAZARDS) {
        work.busy += costs_of_denormal(costs, operation);
        work.latency += costs_of_denormal(costs, operation);
    }
    return work;
}

static const MemoryAccess *store_of(const TraceStep *step, uint64_t *address) {
    const Instruction *instruction = &step->stats->instruction;
    const int which = instruction->accesses[0].stores ? 0 : 1;
    *address = step->addresses[which];
    return &instruction->accesses[which];
}

static void meet_stores(const Simulation *simulation, size_t index, uint64_t address, unsigned bytes,
                        Hazards *hazards) {
    size_t youngest = 0;
    for (unsigned i = 0; i < MIN(bytes, LINE_BYTES); i++)
        youngest = MAX(youngest, simulation->last_store[(address + i) % SMALL_PAGE_BYTES]);
    if (!youngest || index - youngest >= simulation->costs->window) return;
    uint64_t stored;
    const MemoryAccess *store = store_of(&simulation->trace->steps[youngest], &stored);
    const bool overlaps = stored < address + bytes && address < stored + store->bytes;
    hazards->store = overlaps || index - youngest < ALIAS_REACH ? youngest : 0;
    hazards->aliases = !overlaps && hazards->store;
    hazards->fails_to_forward =
        overlaps && index - youngest < STORE_REACH && (address < stored || address + bytes > stored + store->bytes);
    AccessTally *tally = simulation->trace->steps[index].stats->access;
    if (index < simulation->trace->warm || !tally) return;
    tally->aliased += hazards->aliases;
    tally->failed_forwards += hazards->fails_to_forward;
    if (hazards->fails_to_forward) tally->stored_bytes = store->bytes;
}

static bool forwards_steadily(const TraceStep *step, size_t index, const Hazards *hazards) {
    AccessTally *tally = step->stats->access;
    const uint32_t distance = hazards->store && !hazards->aliases ? index - hazards->store : 0;
    if (!tally) return false;
    tally->same_distances = distance && distance == tally->store_distance ? tally->same_distances + 1 : 0;
    tally->store_distance = distance;
    return tally->same_distances >= STEADY_FORWARDS;
}

static Hazards find_hazards(Simulation *simulation, size_t index) {
    const TraceStep *step = &simulation->trace->steps[index];
    const Costs *costs = simulation->costs;
    Hazards hazards = {0};
    for (int i = 0; i < step->stats->instruction.access_count; i++) {
        const MemoryAccess *access = &step->stats->instruction.accesses[i];
        const uint64_t address = step->addresses[i];
        const bool splits_line = address % LINE_BYTES + access->bytes > LINE_BYTES;
        const bool splits_page = address % SMALL_PAGE_BYTES + access->bytes > SMALL_PAGE_BYTES;
        if (access->loads) {
            meet_stores(simulation, index, address, access->bytes, &hazards);
            hazards.steady = forwards_steadily(step, index, &hazards);
            hazards.load_busy = splits_page ? costs->page_split_load : splits_line / costs->loads_per_cycle;
        }
        if (!access->stores) continue;
        hazards.store_busy = splits_page ? costs->page_split_store : splits_line * (costs->split_store - 1);
        for (unsigned byte = 0; byte < MIN(access->bytes, LINE_BYTES); byte++)
            simulation->last_store[(address + byte) % SMALL_PAGE_BYTES] = index;
    }
    return hazards;
}

/* Units are booked in program order, which bounds the throughput without making younger work wait for older. */
static double book(Core *core, Unit unit, double busy) {
    const double start = later(core->free_at[unit], core->issued);
    core->free_at[unit] = start + busy;
    return start;
}

static double all_ready(const Core *core, uint64_t slots, Limit limit) {
    double time = core->issued;
    for (; slots && limit > LIMIT_ISSUE; slots &= slots - 1) time = later(time, core->ready[__builtin_ctzll(slots)]);
    return time;
}

/* Some cores pass an integer on at renaming, if the addresses look alike or if it has long come from that store. */
static double forward_cycles(const Costs *costs, const MemoryAccess *access, const Hazards *hazards) {
    if (access->index == NO_REGISTER && !access->from_pc && access->bytes >= 4) return costs->renamed_forward;
    return hazards->steady ? fmin(costs->steady_forward, costs->forward) : costs->forward;
}

static double load(const Costs *costs, Core *core, Limit limit, const Instruction *instruction,
                   const Hazards *hazards) {
    const bool vector = (instruction->reads | instruction->writes) & VECTOR_SLOTS, hazardous = limit >= LIMIT_HAZARDS;
    const double booked =
        book(core, UNIT_LOAD, 1 / fmin(costs->loads_per_cycle, vector ? 2 : 4) + hazardous * hazards->load_busy);
    const double start = later(booked, all_ready(core, instruction->address_reads, limit));
    const double loaded = start + (vector ? costs->vector_load : costs->load);
    if (!hazards->store || limit == LIMIT_ISSUE) return loaded;
    const size_t store = hazards->store % MAX_WINDOW;
    if (hazards->aliases) return hazardous ? later(loaded, book(core, UNIT_SERIAL, costs->alias)) : loaded;
    if (hazards->fails_to_forward && hazardous) /* the load waits until the store has reached the cache */
        return later(loaded, core->retired_at[store] + costs->failed_forward);
    const double forward = vector ? costs->vector_forward : forward_cycles(costs, &instruction->accesses[0], hazards);
    return later(loaded, core->stored_at[store] + forward);
}

/* Returns when the step's result is ready. */
static double execute(const Costs *costs, Core *core, Limit limit, const TraceStep *step, size_t index,
                      const Hazards *hazards) {
    const Instruction *instruction = &step->stats->instruction;
    const MemoryAccess *first = &instruction->accesses[0], *second = &instruction->accesses[1];
    const Work work = work_under(costs, step, limit);
    double done = all_ready(core, instruction->reads, limit);
    if (first->loads || second->loads) {
        const double loaded = load(costs, core, limit, instruction, hazards);
        if (instruction->operation != OP_PREFETCH) done = later(done, loaded);
    }
    if (work.unit != UNIT_NONE) done = later(done, book(core, work.unit, work.busy)) + work.latency;
    for (uint64_t slots = instruction->writes; slots; slots &= slots - 1) core->ready[__builtin_ctzll(slots)] = done;
    if (!first->stores && !second->stores) return done;
    const double per_cycle = fmin(costs->stores_per_cycle, instruction->reads & VECTOR_SLOTS ? 1 : 2);
    core->stored_at[index % MAX_WINDOW] = done;
    done = later(done, all_ready(core, instruction->address_reads, limit));
    return later(done, book(core, UNIT_STORE, 1 / per_cycle + (limit >= LIMIT_HAZARDS) * hazards->store_busy));
}

/* Returns for how long the step held up retirement. */
static double simulate_step(const Costs *costs, Core *core, Limit limit, const TraceStep *step, size_t index,
                            const Hazards *hazards) {
    const size_t window = MIN(costs->window, MAX_WINDOW - 1);
    const bool fused = step->stats->instruction.operation == OP_BRANCH; /* with the comparison before it */
    core->issued =
        later(core->issued + (fused ? 0 : 1 / costs->width), core->retired_at[(index - window) % MAX_WINDOW]);
    const double done = execute(costs, core, limit, step, index, hazards);
    if (step->flags & STEP_TAKEN) core->issued = book(core, UNIT_NONE, 1); /* one taken jump is fetched a cycle */
    if ((step->flags & STEP_MISPREDICTED) && limit == LIMIT_MISPREDICTS) core->issued = done + costs->mispredict;
    const double held = later(done - core->retired, 0);
    core->retired_at[index % MAX_WINDOW] = core->retired += held;
    return held;
}

void simulate_pipeline(const Trace *trace, const Costs *costs) {
    g_autofree Simulation *simulation = g_new0(Simulation, 1);
    simulation->costs = costs;
    simulation->trace = trace;
    for (size_t i = trace->warm - MIN(trace->warm, WARM_UP_STEPS); i < trace->count; i++) {
        const Hazards hazards = find_hazards(simulation, i);
        for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
            const double held = simulate_step(costs, &simulation->cores[limit], limit, &trace->steps[i], i, &hazards);
            if (i >= trace->warm) trace->steps[i].stats->cycles[limit] += held;
        }
    }
}
