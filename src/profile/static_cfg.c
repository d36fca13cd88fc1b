#include "profile/static_cfg.h"

#include "base/units.h"

#include <inttypes.h>

enum { LONGEST_LOOP = 4000, LONGEST_PADDING = 16 };

typedef struct {
    guint from, to; /* until all are found, `to` is in bytes */
} Jump;

static bool jumps_directly(const Instruction *instruction) {
    return (instruction->operation == OP_BRANCH || instruction->operation == OP_JUMP) && !instruction->indirect;
}

static bool falls_through(const Instruction *instruction) {
    return instruction->operation != OP_JUMP && instruction->operation != OP_RETURN;
}

static Instruction decode_at(const ControlFlowGraph *cfg, guint at) {
    Instruction instruction;
    if (instruction_decode(cfg->bytes + at, cfg->symbol.size - at, &instruction)) return instruction;
    return (Instruction){.operation = OP_FORBIDDEN, .length = 1};
}

static guint start_of(const ControlFlowGraph *cfg, guint index) {
    return index < cfg->count ? g_array_index(cfg->starts, guint, index) : cfg->symbol.size;
}

static int by_target(const void *a, const void *b) {
    return larger_first(((const Jump *)b)->to, ((const Jump *)a)->to);
}

static void find_instructions(ControlFlowGraph *cfg) {
    for (guint at = 0; at < cfg->symbol.size; cfg->count++) {
        const Instruction instruction = decode_at(cfg, at);
        g_array_append_val(cfg->starts, at);
        if (jumps_directly(&instruction) && (uint64_t)(at + instruction.target) < cfg->symbol.size)
            g_array_append_vals(cfg->jumps, &(Jump){cfg->count, at + instruction.target}, 1);
        if (instruction.operation == OP_JUMP && instruction.indirect) cfg->dispatch = cfg->count, cfg->dispatches++;
        at += instruction.length;
    }
    for (guint i = 0; i < cfg->jumps->len; i++) {
        Jump *jump = &g_array_index(cfg->jumps, Jump, i);
        cfg_find(cfg, cfg->symbol.start + jump->to, &jump->to);
    }
    g_array_sort(cfg->jumps, by_target);
}

static bool find_function(CodeAddress code, Symbol *symbol, GError **error) {
    if (!code.module) return fail(error, "the recording does not say what was mapped at 0x%" PRIx64, code.offset);
    const char *path = module_path(code.module);
    if (module_is_generated(code.module)) return fail(error, "code that was generated at run time is in no file");
    if (module_is_source(code.module))
        return fail(error, "it is %s code, with no instructions in any file; report --sort line gives its lines", path);
    if (module_is_kernel(code.module)) return fail(error, "the kernel's code is not read");
    if (module_problem(code.module)) return fail(error, "%s %s", path, module_problem(code.module));
    if (!module_is_native(code.module)) return fail(error, "%s is not a file of this machine's 64-bit code", path);
    if (!module_function(code.module, code.offset, symbol) || !symbol->size)
        return fail(error, "%s has no symbol or unwind entry for 0x%" PRIx64, path, code.offset);
    if (symbol->size <= CFG_MOST_BYTES) return true;
    return fail(error, "a function may have at most %s of code", format_bytes(CFG_MOST_BYTES).text);
}

ControlFlowGraph *cfg_read(CodeAddress code, GError **error) {
    Symbol symbol = {0};
    if (!find_function(code, &symbol, error)) return NULL;
    g_autoptr(ControlFlowGraph) cfg = g_new(ControlFlowGraph, 1);
    *cfg = (ControlFlowGraph){.module = code.module,
                              .symbol = symbol,
                              .bytes = g_malloc(symbol.size),
                              .starts = g_array_new(false, false, sizeof(guint)),
                              .jumps = g_array_new(false, false, sizeof(Jump))};
    cfg->symbol.size = module_read(code.module, symbol.start, cfg->bytes, symbol.size);
    find_instructions(cfg);
    if (cfg->count) return g_steal_pointer(&cfg);
    fail(error, "%s holds no code at 0x%" PRIx64, module_path(code.module), symbol.start);
    return NULL;
}

void cfg_destroy(ControlFlowGraph *cfg) {
    if (!cfg) return;
    g_array_unref(cfg->starts);
    g_array_unref(cfg->jumps);
    g_free(cfg->bytes);
    g_free(cfg);
}

bool cfg_find(const ControlFlowGraph *cfg, uint64_t offset, guint *index) {
    const uint64_t at = offset - cfg->symbol.start;
    if (at >= cfg->symbol.size) return false;
    guint low = 0;
    for (guint high = cfg->count; high - low > 1;) {
        const guint middle = (low + high) / 2;
        *(start_of(cfg, middle) <= at ? &low : &high) = middle;
    }
    *index = low;
    return true;
}

uint64_t cfg_offset(const ControlFlowGraph *cfg, guint index) {
    return cfg->symbol.start + start_of(cfg, index);
}

const uint8_t *cfg_bytes(const ControlFlowGraph *cfg, guint index, size_t *count) {
    *count = start_of(cfg, index + 1) - start_of(cfg, index);
    return cfg->bytes + start_of(cfg, index);
}

Instruction cfg_instruction(const ControlFlowGraph *cfg, guint index) {
    return decode_at(cfg, start_of(cfg, index));
}

bool cfg_target(const ControlFlowGraph *cfg, guint index, guint *target) {
    const Instruction instruction = cfg_instruction(cfg, index);
    return jumps_directly(&instruction) && cfg_find(cfg, cfg_offset(cfg, index) + instruction.target, target);
}

static const Jump *jumps_to(const ControlFlowGraph *cfg, guint index, guint *count) {
    const Jump *jumps = (const Jump *)cfg->jumps->data;
    guint first = 0;
    for (guint end = cfg->jumps->len; first < end;) {
        const guint middle = (first + end) / 2;
        if (jumps[middle].to < index)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < cfg->jumps->len && jumps[first + *count].to == index;) ++*count;
    return *count ? jumps + first : NULL;
}

/* The padding after a jump never runs. */
static bool is_reached_from_above(const ControlFlowGraph *cfg, guint index) {
    for (guint above = index, jumps; above-- > 0 && index - above <= LONGEST_PADDING;) {
        const Instruction instruction = cfg_instruction(cfg, above);
        if (instruction.operation != OP_NOTHING || above == 0 || jumps_to(cfg, above, &jumps))
            return falls_through(&instruction);
    }
    return index > 0;
}

int cfg_ways_in(const ControlFlowGraph *cfg, guint index, guint ways[MOST_WAYS_IN]) {
    int count = 0;
    if (is_reached_from_above(cfg, index)) ways[count++] = index - 1;
    guint jump_count;
    const Jump *jumps = jumps_to(cfg, index, &jump_count);
    for (guint i = 0; i < jump_count && count < MOST_WAYS_IN; i++) ways[count++] = jumps[i].from;
    if (!count && index > 0 && cfg->dispatches == 1) ways[count++] = cfg->dispatch; /* a case of a switch */
    return count;
}

/* Compilers also move rare blocks to the end of a function, from where they jump back without making a loop. */
bool cfg_closes_loop(const ControlFlowGraph *cfg, guint index) {
    guint head;
    if (!cfg_target(cfg, index, &head) || head > index || index - head > LONGEST_LOOP) return false;
    g_autofree bool *reached = g_new0(bool, index - head + 1);
    reached[0] = true;
    for (guint at = head, target; at < index; at++) {
        if (!reached[at - head]) continue;
        const Instruction instruction = cfg_instruction(cfg, at);
        if (instruction.operation == OP_JUMP && instruction.indirect) return true;
        reached[at + 1 - head] |= falls_through(&instruction);
        if (jumps_directly(&instruction) && cfg_target(cfg, at, &target) && target > at && target <= index)
            reached[target - head] = true;
    }
    return reached[index - head];
}
