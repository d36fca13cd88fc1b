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

static Instruction decode_at(const Routine *routine, guint at) {
    Instruction instruction;
    if (instruction_decode(routine->bytes + at, routine->symbol.size - at, &instruction)) return instruction;
    return (Instruction){.operation = OP_FORBIDDEN, .length = 1};
}

static guint start_of(const Routine *routine, guint index) {
    return index < routine->count ? g_array_index(routine->starts, guint, index) : routine->symbol.size;
}

static int by_target(const void *a, const void *b) {
    return larger_first(((const Jump *)b)->to, ((const Jump *)a)->to);
}

static void find_instructions(Routine *routine) {
    for (guint at = 0; at < routine->symbol.size; routine->count++) {
        const Instruction instruction = decode_at(routine, at);
        g_array_append_val(routine->starts, at);
        if (jumps_directly(&instruction) && (uint64_t)(at + instruction.target) < routine->symbol.size)
            g_array_append_vals(routine->jumps, &(Jump){routine->count, at + instruction.target}, 1);
        if (instruction.operation == OP_JUMP && instruction.indirect)
            routine->dispatch = routine->count, routine->dispatches++;
        at += instruction.length;
    }
    for (guint i = 0; i < routine->jumps->len; i++) {
        Jump *jump = &g_array_index(routine->jumps, Jump, i);
        routine_find(routine, routine->symbol.start + jump->to, &jump->to);
    }
    g_array_sort(routine->jumps, by_target);
}

static bool find_function(CodeAddress code, Symbol *symbol, GError **error) {
    if (!code.module) return fail(error, "the recording does not say what was mapped at 0x%" PRIx64, code.offset);
    const char *path = module_path(code.module);
    if (module_is_generated(code.module)) return fail(error, "code that was generated at run time is in no file");
    if (module_is_kernel(code.module)) return fail(error, "the kernel's code is not read");
    if (module_problem(code.module)) return fail(error, "%s %s", path, module_problem(code.module));
    if (!module_is_native(code.module)) return fail(error, "%s is not a file of this machine's 64-bit code", path);
    if (!module_function(code.module, code.offset, symbol) || !symbol->size)
        return fail(error, "%s has no symbol or unwind entry for 0x%" PRIx64, path, code.offset);
    if (symbol->size <= ROUTINE_MOST_BYTES) return true;
    return fail(error, "a function may have at most %s of code", format_bytes(ROUTINE_MOST_BYTES).text);
}

Routine *routine_read(CodeAddress code, GError **error) {
    Symbol symbol = {0};
    if (!find_function(code, &symbol, error)) return NULL;
    g_autoptr(Routine) routine = g_new(Routine, 1);
    *routine = (Routine){.module = code.module,
                         .symbol = symbol,
                         .bytes = g_malloc(symbol.size),
                         .starts = g_array_new(false, false, sizeof(guint)),
                         .jumps = g_array_new(false, false, sizeof(Jump))};
    routine->symbol.size = module_read(code.module, symbol.start, routine->bytes, symbol.size);
    find_instructions(routine);
    if (routine->count) return g_steal_pointer(&routine);
    fail(error, "%s holds no code at 0x%" PRIx64, module_path(code.module), symbol.start);
    return NULL;
}

void routine_destroy(Routine *routine) {
    if (!routine) return;
    g_array_unref(routine->starts);
    g_array_unref(routine->jumps);
    g_free(routine->bytes);
    g_free(routine);
}

bool routine_find(const Routine *routine, uint64_t offset, guint *index) {
    const uint64_t at = offset - routine->symbol.start;
    if (at >= routine->symbol.size) return false;
    guint low = 0;
    for (guint high = routine->count; high - low > 1;) {
        const guint middle = (low + high) / 2;
        *(start_of(routine, middle) <= at ? &low : &high) = middle;
    }
    *index = low;
    return true;
}

uint64_t routine_offset(const Routine *routine, guint index) {
    return routine->symbol.start + start_of(routine, index);
}

const uint8_t *routine_bytes(const Routine *routine, guint index, size_t *count) {
    *count = start_of(routine, index + 1) - start_of(routine, index);
    return routine->bytes + start_of(routine, index);
}

Instruction routine_instruction(const Routine *routine, guint index) {
    return decode_at(routine, start_of(routine, index));
}

bool routine_target(const Routine *routine, guint index, guint *target) {
    const Instruction instruction = routine_instruction(routine, index);
    return jumps_directly(&instruction) &&
           routine_find(routine, routine_offset(routine, index) + instruction.target, target);
}

static const Jump *jumps_to(const Routine *routine, guint index, guint *count) {
    const Jump *jumps = (const Jump *)routine->jumps->data;
    guint first = 0;
    for (guint end = routine->jumps->len; first < end;) {
        const guint middle = (first + end) / 2;
        if (jumps[middle].to < index)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < routine->jumps->len && jumps[first + *count].to == index;) ++*count;
    return *count ? jumps + first : NULL;
}

/* The padding after a jump never runs. */
static bool is_reached_from_above(const Routine *routine, guint index) {
    for (guint above = index, jumps; above-- > 0 && index - above <= LONGEST_PADDING;) {
        const Instruction instruction = routine_instruction(routine, above);
        if (instruction.operation != OP_NOTHING || above == 0 || jumps_to(routine, above, &jumps))
            return falls_through(&instruction);
    }
    return index > 0;
}

int routine_ways_in(const Routine *routine, guint index, guint ways[MOST_WAYS_IN]) {
    int count = 0;
    if (is_reached_from_above(routine, index)) ways[count++] = index - 1;
    guint jump_count;
    const Jump *jumps = jumps_to(routine, index, &jump_count);
    for (guint i = 0; i < jump_count && count < MOST_WAYS_IN; i++) ways[count++] = jumps[i].from;
    if (!count && index > 0 && routine->dispatches == 1) ways[count++] = routine->dispatch; /* a case of a switch */
    return count;
}

/* Compilers also move rare blocks to the end of a function, from where they jump back without making a loop. */
bool routine_closes_loop(const Routine *routine, guint index) {
    guint head;
    if (!routine_target(routine, index, &head) || head > index || index - head > LONGEST_LOOP) return false;
    g_autofree bool *reached = g_new0(bool, index - head + 1);
    reached[0] = true;
    for (guint at = head, target; at < index; at++) {
        if (!reached[at - head]) continue;
        const Instruction instruction = routine_instruction(routine, at);
        if (instruction.operation == OP_JUMP && instruction.indirect) return true;
        reached[at + 1 - head] |= falls_through(&instruction);
        if (jumps_directly(&instruction) && routine_target(routine, at, &target) && target > at && target <= index)
            reached[target - head] = true;
    }
    return reached[index - head];
}
