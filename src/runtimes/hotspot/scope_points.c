#include "runtimes/hotspot/scope_points.h"

#include "arch/instruction.h"
#include "runtimes/hotspot/frame_shape.h"
#include "symbols/ranges.h"

enum { MOST_POINTS = 1 << 18, MOST_MARK_DISTANCE = 1024, MOST_SLOW_PATH_BYTES = 160 };

/* The VM's PcDesc. */
typedef struct {
    int32_t pc_offset;
    uint32_t scope, objects, flags;
} ScopePoint;

static const GArray *points_of(const Vm *vm, Blob *blob) {
    if (blob->scope_points) return blob->scope_points;
    const uint64_t count = (blob->pcs_end - blob->pcs) / sizeof(ScopePoint);
    GArray *points = g_array_new(false, false, sizeof(ScopePoint));
    g_array_set_size(points, count <= MOST_POINTS ? count : 0);
    const bool was_read = vm_read(vm, blob->pcs, points->data, points->len * sizeof(ScopePoint));
    guint kept = 0;
    for (guint i = 0; was_read && i < points->len; i++)
        if (g_array_index(points, ScopePoint, i).scope)
            g_array_index(points, ScopePoint, kept++) = g_array_index(points, ScopePoint, i);
    return blob->scope_points = g_array_set_size(points, kept);
}

/* The first at or after an address, or else the last; NULL if there are none. */
static const ScopePoint *point_from(const Vm *vm, Blob *blob, uint64_t pc) {
    const GArray *points = points_of(vm, blob);
    const ScopePoint *point = points->len ? (const ScopePoint *)points->data : NULL;
    for (size_t count = points->len; count > 1; count -= count / 2)
        if (blob->code + point[count / 2 - 1].pc_offset < pc) point += count / 2;
    return point;
}

uint32_t scope_of_call(const Vm *vm, Blob *blob, uint64_t return_address) {
    const ScopePoint *point = point_from(vm, blob, return_address);
    return point && blob->code + point->pc_offset == return_address ? point->scope : 0;
}

/* Without -XX:+DebugNonSafepoints the points are at calls and polls alone, and the next may be in another inlined
 * method altogether. But each check, for null, a range or a class, leads to a call that is out of line, and that call's
 * scope is the check's. The rest of this file finds the nearest such mark. For x86-64. */
typedef struct {
    uint32_t scope;
    uint64_t distance; /* in bytes of code */
} Mark;

typedef struct {
    uint32_t pc_offset, handler_offset;
} NullCheck;

static bool decode(const Vm *vm, const Blob *blob, uint64_t pc, Instruction *instruction) {
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    return pc - blob->code < blob->end - blob->code &&
           instruction_decode(bytes, vm_read_some(vm, pc, bytes, sizeof bytes), instruction);
}

/* "test [reg], eax", with or without a prefix for the register. */
static bool is_poll(const Vm *vm, uint64_t pc) {
    const uint64_t bytes = vm_integer(vm, pc, 3);
    return (((bytes & 0xff) == 0x41 ? bytes >> 8 : bytes) & 0xb8ff) == 0x85;
}

/* Loads that rely on a fault to catch null: a count, and then pairs of offsets. */
static const GArray *null_checks_of(const Vm *vm, Blob *blob) {
    if (blob->null_checks) return blob->null_checks;
    const uint64_t count = blob->null_checks_at < blob->null_checks_end ? vm_integer(vm, blob->null_checks_at, 4) : 0;
    GArray *checks = g_array_new(false, false, sizeof(NullCheck));
    g_array_set_size(checks, count <= MOST_POINTS ? count : 0);
    if (!vm_read(vm, blob->null_checks_at + 4, checks->data, checks->len * sizeof(NullCheck)))
        g_array_set_size(checks, 0);
    return blob->null_checks = checks;
}

/* The scope of the call into the VM that this code runs straight on to, or 0. */
static uint32_t scope_of_slow_path(Vm *vm, Blob *blob, uint64_t pc) {
    const ScopePoint *point = point_from(vm, blob, pc + 1);
    const uint64_t end = point ? blob->code + point->pc_offset : 0;
    uint64_t target;
    if (end <= pc || end - pc > MOST_SLOW_PATH_BYTES || !call_ends_at(vm, end, &target)) return 0;
    const Blob *callee = blob_at(vm, target, LONG_TRUST_S);
    if (!callee || callee->kind != BLOB_STUB || strstr(callee->name, "resolve")) return 0;
    Instruction instruction;
    for (; pc < end; pc += instruction.length)
        if (!decode(vm, blob, pc, &instruction) || instruction.operation == OP_BRANCH ||
            instruction.operation == OP_JUMP || instruction.operation == OP_RETURN)
            return 0;
    return point->scope;
}

/* The nearest null check in a range of addresses, to its start or to its end. */
static Mark null_check_in(Vm *vm, Blob *blob, Range range, bool from_end) {
    const GArray *checks = null_checks_of(vm, blob);
    Mark mark = {0, UINT64_MAX};
    uint64_t handler = 0;
    for (guint i = 0; i < checks->len; i++) {
        const NullCheck *check = &g_array_index(checks, NullCheck, i);
        const uint64_t pc = blob->code + check->pc_offset, distance = from_end ? range.end - pc : pc - range.start;
        if (range_holds(&range, pc) && distance < mark.distance)
            mark.distance = distance, handler = blob->code + check->handler_offset;
    }
    mark.scope = handler ? scope_of_slow_path(vm, blob, handler) : 0;
    return mark;
}

static Mark nearer(Mark a, Mark b) {
    return !b.scope || (a.scope && a.distance <= b.distance) ? a : b;
}

/* Follows the path that falls through. `in_loop` is set if a loop around the pc ends before any mark. */
static Mark mark_after(Vm *vm, Blob *blob, uint64_t pc, bool *in_loop) {
    Instruction instruction;
    for (uint64_t at = pc, distance = 0; distance < MOST_MARK_DISTANCE && decode(vm, blob, at, &instruction);
         distance += instruction.length) {
        const uint64_t next = at + instruction.length, target = at + instruction.target;
        const bool branches = instruction.operation == OP_BRANCH, jumps = instruction.operation == OP_JUMP;
        uint32_t scope = instruction.operation == OP_CALL ? scope_of_call(vm, blob, next) : 0;
        if (!scope && instruction.access_count && is_poll(vm, at)) scope = scope_of_call(vm, blob, at);
        if (!scope && instruction.access_count) scope = null_check_in(vm, blob, (Range){at, next}, false).scope;
        if (!scope && branches && target > at) scope = scope_of_slow_path(vm, blob, target);
        if (scope) return (Mark){scope, distance};
        if (instruction.operation == OP_RETURN || (jumps && instruction.indirect)) break;
        *in_loop |= (branches || jumps) && target <= pc && pc <= at;
        at = jumps ? target : next;
    }
    return (Mark){0};
}

/* Instructions cannot be decoded backwards, but a long conditional jump to a slow path is no accident of other bytes.
 */
static Mark mark_before(Vm *vm, Blob *blob, uint64_t pc) {
    enum { JUMP_BYTES = 6 };
    uint8_t code[MOST_MARK_DISTANCE];
    const size_t size = MIN(sizeof code, pc - blob->code);
    const ScopePoint *point = point_from(vm, blob, pc + 1);
    if (!point || !vm_read(vm, pc - size, code, size)) return (Mark){0};
    if (blob->code + point->pc_offset > pc && point > (const ScopePoint *)blob->scope_points->data) point--;
    const uint64_t from_point = pc - blob->code - point->pc_offset;
    const Mark mark = nearer((Mark){from_point <= size ? point->scope : 0, from_point},
                             null_check_in(vm, blob, (Range){pc - size, pc}, true));
    for (size_t back = JUMP_BYTES; back <= size && (!mark.scope || back < mark.distance); back++) {
        const uint8_t *jump = code + size - back;
        int32_t offset;
        memcpy(&offset, jump + 2, sizeof offset);
        if (jump[0] != 0x0f || jump[1] >> 4 != 8 || offset <= 0) continue;
        const uint32_t scope = scope_of_slow_path(vm, blob, pc - back + JUMP_BYTES + offset);
        if (scope) return (Mark){scope, back};
    }
    return mark;
}

/* C2 puts a check before the work that it guards, so the mark behind is the better one unless that ahead is much
 * nearer. In a loop, those behind are mostly checks that were hoisted out of it. */
static uint32_t scope_by_marks(Vm *vm, Blob *blob, uint64_t pc) {
    enum { MUCH = 4 };
    bool in_loop = false;
    Mark after = mark_after(vm, blob, pc, &in_loop);
    if (after.scope && (in_loop || !after.distance)) return after.scope;
    after.distance *= MUCH;
    return nearer(after, mark_before(vm, blob, pc)).scope;
}

/* A point that is no safepoint describes the instructions up to it. */
uint32_t scope_near(Vm *vm, Blob *blob, uint64_t pc, bool is_running) {
    const ScopePoint *next = point_from(vm, blob, pc + is_running);
    if (!next) return 0;
    uint64_t target;
    const uint64_t address = blob->code + next->pc_offset;
    const bool is_safepoint = is_poll(vm, address) || call_ends_at(vm, address, &target);
    return is_safepoint ? scope_by_marks(vm, blob, pc) : next->scope;
}
