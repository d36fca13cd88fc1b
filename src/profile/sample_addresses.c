#include "profile/sample_addresses.h"

#include "base/ranking.h"
#include "profile/skid.h"

#define MOST_CODE_BYTES (8 * MIB)

/* A contended atomic takes some hundreds of cycles, and gets a sample of its own about once in as many. */
enum { SAMPLES_AFTER_ATOMIC = 500 };

typedef struct {
    CodeAddress start;
    ControlFlowGraph *cfg;
    uint32_t samples[]; /* on each instruction */
} Visited;

enum { MOST_HABITS = 1 << 14, STEADY = 3 };

/* The address that one thread's instruction had when it was last seen, and how many times running. */
typedef struct {
    CodeAddress code;
    int64_t tid;
    uint64_t address;
    int64_t streak;
} Habit;

struct SampleAddresses {
    GHashTable *habits;
    GHashTable *functions; /* Visited */
    size_t code_bytes;
};

typedef struct {
    GHashTable *habits;
    pid_t tid;
    const Visited *function;
    const Registers *registers;
    uint64_t load_bias;
    uint64_t stale; /* the slots that are written between the sample and where the walk has got to */
    SeenAccess *seen;
    int count;
} Walk;

static void visited_destroy(void *item) {
    cfg_destroy(((Visited *)item)->cfg);
    g_free(item);
}

static guint habit_hash(const void *habit) {
    return code_hash(habit) + 31 * (guint)((const Habit *)habit)->tid;
}

static gboolean habit_equal(const void *a, const void *b) {
    return memcmp(a, b, offsetof(Habit, address)) == 0;
}

static double streak_of(const void *habit) {
    return ((const Habit *)habit)->streak;
}

SampleAddresses *sample_addresses_create(void) {
    SampleAddresses *nearby = g_new0(SampleAddresses, 1);
    nearby->functions = g_hash_table_new_full(code_hash, code_equal, visited_destroy, NULL);
    nearby->habits = g_hash_table_new_full(habit_hash, habit_equal, g_free, NULL);
    return nearby;
}

void sample_addresses_destroy(SampleAddresses *nearby) {
    g_hash_table_unref(nearby->functions);
    g_hash_table_unref(nearby->habits);
    g_free(nearby);
}

/* NULL unless an instruction starts there. */
static Visited *visit(SampleAddresses *nearby, CodeAddress code, guint *index) {
    Symbol symbol;
    if (!code.module || !module_function(code.module, code.offset, &symbol)) return NULL;
    const CodeAddress start = {code.module, symbol.start};
    Visited *function = g_hash_table_lookup(nearby->functions, &start);
    if (!function) {
        ControlFlowGraph *cfg = cfg_read(code, NULL);
        if (!cfg) return NULL;
        if (nearby->code_bytes > MOST_CODE_BYTES) g_hash_table_remove_all(nearby->functions), nearby->code_bytes = 0;
        nearby->code_bytes += cfg->symbol.size + sizeof *cfg;
        function = g_malloc0(sizeof *function + cfg->count * sizeof *function->samples);
        *function = (Visited){start, cfg};
        g_hash_table_add(nearby->functions, function);
    }
    const ControlFlowGraph *cfg = function->cfg;
    return cfg_find(cfg, code.offset, index) && cfg_offset(cfg, *index) == code.offset ? function : NULL;
}

static bool is_atomic(const Instruction *instruction) {
    return instruction->operation == OP_ATOMIC || instruction->operation == OP_SWAP;
}

static uint64_t slots_written(const Instruction *instruction) {
    return instruction->writes | (instruction->keeps_frame ? SLOT(register_roles.stack_pointer) : 0);
}

static bool leaves_function(const Instruction *instruction) {
    return instruction->operation >= OP_CALL;
}

static bool uses_data(const Instruction *instruction) {
    return instruction->access_count && !instruction->keeps_frame && !instruction->accesses[0].from_thread &&
           instruction->operation != OP_PREFETCH && instruction->operation != OP_MICROCODED &&
           (instruction->indirect || !leaves_function(instruction));
}

/* A load that overwrites its own address, as unoptimised code's do, leaves no trace of it. But if samples just before
 * it keep showing one address, that is the one. */
static bool find_address(const Walk *walk, CodeAddress code, const Instruction *instruction, bool waited_for,
                         uint64_t *address) {
    const Habit key = {code, walk->tid};
    if (instruction->address_reads & (walk->stale | ~(uint64_t)walk->registers->known)) {
        const Habit *habit = waited_for ? g_hash_table_lookup(walk->habits, &key) : NULL;
        *address = habit ? habit->address : 0;
        return habit && habit->streak >= STEADY;
    }
    *address = access_address(&instruction->accesses[0], walk->registers->general, code.offset + walk->load_bias, 0);
    if (!(instruction->writes & instruction->address_reads)) return true;
    Habit *habit = tally_for(walk->habits, &key, offsetof(Habit, address), sizeof key, MOST_HABITS, streak_of);
    habit->streak = habit->address == *address ? habit->streak + 1 : 1;
    habit->address = *address;
    return true;
}

static void note(Walk *walk, guint index, const Instruction *instruction, bool waited_for) {
    const MemoryAccess *access = &instruction->accesses[0];
    const CodeAddress code = {walk->function->cfg->module, cfg_offset(walk->function->cfg, index)};
    uint64_t address;
    if (!uses_data(instruction) || !find_address(walk, code, instruction, waited_for, &address)) return;
    walk->seen[walk->count++] = (SeenAccess){.code = code,
                                             .address = address,
                                             .bytes = access->bytes,
                                             .loads = access->loads,
                                             .stores = access->stores,
                                             .atomic = is_atomic(instruction),
                                             .waited_for = waited_for};
}

/* A branch leaves the flags as it found them, so they can show that it went the other way. */
static bool is_ruled_out(const Walk *walk, guint from, guint to) {
    const Instruction branch = cfg_instruction(walk->function->cfg, from);
    const BranchOutcome outcome = branch_outcome(&branch, walk->stale & SLOT(FLAGS_SLOT) ? 0 : walk->registers->flags);
    return outcome == (from + 1 == to ? OUTCOME_TAKEN : OUTCOME_NOT_TAKEN);
}

static bool is_busy_atomic(const Visited *function, guint index, guint join) {
    const Instruction instruction = cfg_instruction(function->cfg, index);
    return is_atomic(&instruction) && function->samples[index] > 1 + function->samples[join] / SAMPLES_AFTER_ATOMIC;
}

/* To guess at a join would credit a thread with a store that it seldom makes. But a loop's head is mostly reached from
 * its end, and an atomic that is seen to run owns the samples after it. */
static bool step_back(const Walk *walk, guint *index) {
    guint ways[MOST_WAYS_IN], possible = 0, laps = 0, only = 0, lap = 0;
    const int count = cfg_ways_in(walk->function->cfg, *index, ways);
    for (int i = 0; i < count; i++) {
        if (count > 1 && is_ruled_out(walk, ways[i], *index)) continue;
        if (is_busy_atomic(walk->function, ways[i], *index)) return *index = ways[i], true;
        possible++, only = ways[i];
        if (ways[i] >= *index && walk->function->samples[*index]) laps++, lap = ways[i];
    }
    *index = possible == 1 ? only : lap;
    return possible == 1 || (possible == 2 && laps == 1);
}

/* The wait for a line shows after its access, or after the pause or fence that follows that. */
static void look_back(Walk *walk, guint index) {
    Instruction later = {0};
    bool waiting = true;
    for (int step = 0; step < NEARBY_REACH && step_back(walk, &index); step++) {
        const Instruction instruction = cfg_instruction(walk->function->cfg, index);
        if (leaves_function(&instruction)) return;
        const bool fused = step == 1 && is_fused_load(&instruction, &later);
        walk->stale |= slots_written(&instruction);
        note(walk, index, &instruction, waiting || fused);
        const bool stalls = instruction.operation == OP_PAUSE || is_atomic(&instruction);
        waiting = waiting && !instruction.access_count && (step > 0 || stalls);
        later = instruction;
    }
}

static void look_ahead(Walk *walk, guint index) {
    const ControlFlowGraph *cfg = walk->function->cfg;
    bool waited = false;
    for (int i = 0; i < walk->count; i++) waited |= walk->seen[i].waited_for;
    for (int step = 0; step < NEARBY_REACH && index + step < cfg->count; step++) {
        const Instruction instruction = cfg_instruction(cfg, index + step);
        /* With the store buffer full, the next store cannot even start. */
        note(walk, index + step, &instruction, step == 0 && !waited && instruction.accesses[0].stores);
        if (instruction.operation >= OP_BRANCH) return;
        walk->stale |= slots_written(&instruction);
    }
}

int sample_addresses_find(SampleAddresses *nearby, pid_t tid, CodeAddress code, const Registers *registers,
                          SeenAccess seen[MOST_NEARBY]) {
    guint index;
    Visited *function = visit(nearby, code, &index);
    if (!function) return -1;
    function->samples[index]++;
    Walk walk = {nearby->habits, tid, function, registers, registers->pc - code.offset, .seen = seen};
    look_back(&walk, index);
    walk.stale = 0;
    look_ahead(&walk, index);
    return walk.count;
}

void sample_addresses_describe(SampleAddresses *nearby, SeenAccess *access) {
    guint index;
    const Visited *function = visit(nearby, access->code, &index);
    const Instruction instruction = function ? cfg_instruction(function->cfg, index) : (Instruction){0};
    if (instruction.access_count != 1) return;
    access->bytes = instruction.accesses[0].bytes;
    access->loads |= instruction.accesses[0].loads;
    access->stores |= instruction.accesses[0].stores;
}
