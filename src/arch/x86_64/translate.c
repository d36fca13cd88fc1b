#include "arch/x86_64/translate.h"

#include "arch/x86_64/arena.h"
#include "arch/x86_64/decode.h"
#include "arch/x86_64/names.h"

#include <string.h>

enum {
    STRETCH_BYTES = 512,
    MAX_BYTES_FOR_ONE = 256,
    MAX_ENTRIES = 100000, /* keeps the table under half full */
    REX_W = 0x48,
    LOAD = 0x8b,
    STORE = 0x89,
    ENCODED_RAX = 0,
    ENCODED_RCX = 1,
    ENCODED_RSP = 4,
    TARGETS = 1 << 16,
    TARGETS_OFFSET = TABLE_OFFSET - 2 * TARGETS * sizeof(uint64_t), /* negated pcs by their low bits, then their code */
    COMPARE = 0x3b,
    CELL_MOVE_BYTES = 7,
    MAX_COUNTED = LOG_BYTES / sizeof(uint32_t),
};

typedef struct {
    uint64_t pc, code;
} TableEntry;

typedef struct {
    size_t offset;
    uint64_t pc;
} Link;

extern const uint8_t recorder_start[], recorder_dispatch[], recorder_end[];

#define EMIT(translator, ...) emit(translator, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void emit(Translator *translator, const void *bytes, size_t count) {
    memcpy(translator->arena + translator->end, bytes, count);
    translator->end += count;
}

static void emit_32(Translator *translator, uint32_t value) {
    emit(translator, &value, sizeof value);
}

/* The distance to a place in the arena, from the end of an instruction that has `rest` more bytes. */
static void emit_distance(Translator *translator, size_t offset, size_t rest) {
    emit_32(translator, offset - (translator->end + 4 + rest));
}

static void emit_cell_move(Translator *translator, uint8_t opcode, int encoded_register, size_t cell) {
    EMIT(translator, REX_W | (encoded_register >> 3) << 2, opcode, (encoded_register & 7) << 3 | 5);
    emit_distance(translator, CELLS_OFFSET + cell, 0);
}

static void emit_jump(Translator *translator, size_t offset) {
    EMIT(translator, 0xe9);
    emit_distance(translator, offset, 0);
}

static TableEntry *table_of(const Translator *translator) {
    return (TableEntry *)(translator->arena + TABLE_OFFSET);
}

/* The pc's entry, or the empty one where it belongs. recorder.S searches the same way. */
static TableEntry *table_find(const Translator *translator, uint64_t pc) {
    TableEntry *table = table_of(translator);
    uint32_t index = (uint32_t)pc * TABLE_HASH >> (32 - TABLE_BITS);
    while (table[index].pc && table[index].pc != pc) index = (index + 1) % (1 << TABLE_BITS);
    return &table[index];
}

uint64_t translator_dispatch_address(void) {
    return ARENA_ADDRESS + CODE_OFFSET + ((uintptr_t)recorder_dispatch - (uintptr_t)recorder_start);
}

static void emit_dispatch(Translator *translator) {
    emit_jump(translator, translator_dispatch_address() - ARENA_ADDRESS);
}

static void remember_target(Translator *translator, const TableEntry *entry, bool likely) {
    uint64_t *target = (uint64_t *)(translator->arena + TARGETS_OFFSET) + entry->pc % TARGETS;
    if (!likely && target[0]) return;
    target[0] = -entry->pc;
    target[TARGETS] = entry->code;
}

/* The shared dispatch saves the flags, and its one jump is seldom predicted. Beside a log that is little, but code that
 * counts first tries a lookup of its own. */
static void emit_indirect_dispatch(Translator *translator) {
    if (translator->counts) {
        emit_cell_move(translator, STORE, ENCODED_RCX, CELL_SPILL);
        emit_cell_move(translator, STORE, ENCODED_RAX, CELL_SECOND_SPILL);
        EMIT(translator, 0x0f, 0xb7, 0x0d); /* movzx ecx, word [cell] */
        emit_distance(translator, CELLS_OFFSET + CELL_NEXT_PC, 0);
        EMIT(translator, REX_W, 0x8d, 0x05); /* lea rax, [targets] */
        emit_distance(translator, TARGETS_OFFSET, 0);
        EMIT(translator, REX_W, 0x8d, 0x04, 0xc8, REX_W, LOAD,
             0x88); /* lea rax, [rax + 8 * rcx]; mov rcx, [rax + ...] */
        emit_32(translator, TARGETS * sizeof(uint64_t));
        emit_cell_move(translator, STORE, ENCODED_RCX, CELL_NEXT_CODE);
        emit_cell_move(translator, LOAD, ENCODED_RCX, CELL_NEXT_PC);
        EMIT(translator, REX_W, LOAD, 0x00, REX_W, 0x8d, 0x0c, 0x01); /* mov rax, [rax]; lea rcx, [rcx + rax] */
        emit_cell_move(translator, LOAD, ENCODED_RAX, CELL_SECOND_SPILL);
        EMIT(translator, 0xe3, CELL_MOVE_BYTES + 5); /* jrcxz over the way to the shared dispatch */
        emit_cell_move(translator, LOAD, ENCODED_RCX, CELL_SPILL);
    }
    emit_dispatch(translator);
    if (!translator->counts) return;
    emit_cell_move(translator, LOAD, ENCODED_RCX, CELL_SPILL);
    EMIT(translator, 0xff, 0x25); /* jmp [cell] */
    emit_distance(translator, CELLS_OFFSET + CELL_NEXT_CODE, 0);
}

static void emit_cell_store(Translator *translator, size_t cell, uint32_t value) {
    EMIT(translator, 0xc7, 0x05); /* mov dword [cell], value */
    emit_distance(translator, CELLS_OFFSET + cell, 4);
    emit_32(translator, value);
}

static void emit_next_pc(Translator *translator, uint64_t pc) {
    emit_cell_store(translator, CELL_NEXT_PC, pc);
    emit_cell_store(translator, CELL_NEXT_PC + 4, pc >> 32);
}

static void emit_go_to(Translator *translator, uint64_t pc) {
    const TableEntry *known = table_find(translator, pc);
    if (known->pc) {
        emit_jump(translator, known->code - ARENA_ADDRESS);
        return;
    }
    if (translator->counts) g_array_append_val(translator->links, ((Link){translator->end, pc}));
    emit_next_pc(translator, pc);
    emit_dispatch(translator);
}

static void emit_log(Translator *translator, uint32_t number) {
    emit_cell_move(translator, STORE, ENCODED_RSP, CELL_GUEST_STACK);
    emit_cell_move(translator, LOAD, ENCODED_RSP, CELL_LOG_CURSOR);
    EMIT(translator, 0x68); /* push number */
    emit_32(translator, number);
    EMIT(translator, 0xe8); /* call the recorder */
    emit_distance(translator, CODE_OFFSET, 0);
    emit_cell_move(translator, LOAD, ENCODED_RSP, CELL_GUEST_STACK);
}

static void emit_trap(Translator *translator, Trap trap) {
    emit_cell_store(translator, CELL_TRAP, trap);
    EMIT(translator, 0xcc);
}

/* Through ecx, since `lea` and `jrcxz` leave the flags alone. */
static void emit_add(Translator *translator, size_t offset, int8_t amount) {
    EMIT(translator, LOAD, 0x0d);
    emit_distance(translator, offset, 0);
    EMIT(translator, 0x8d, 0x49, amount, STORE, 0x0d);
    emit_distance(translator, offset, 0);
}

static void emit_count(Translator *translator, uint32_t number, const Instruction *instruction) {
    emit_cell_move(translator, STORE, ENCODED_RCX, CELL_SPILL);
    emit_add(translator, LOG_OFFSET + number * sizeof(uint32_t), 1);
    const bool may_loop = instruction->operation >= OP_BRANCH && (instruction->indirect || instruction->target <= 0);
    if (may_loop) {
        emit_add(translator, CELLS_OFFSET + CELL_FUEL, -1);
        EMIT(translator, 0xe3, 2, 0xeb, 0); /* jrcxz over a jump over the trap */
        const size_t trap = translator->end;
        emit_trap(translator, TRAP_NO_FUEL);
        translator->arena[trap - 1] = translator->end - trap;
    }
    emit_cell_move(translator, LOAD, ENCODED_RCX, CELL_SPILL);
}

static bool is_pc_relative(const Decoded *decoded) {
    const ZydisDecodedInstruction *info = &decoded->info;
    return (info->attributes & ZYDIS_ATTRIB_HAS_MODRM) && info->raw.modrm.mod == 0 && info->raw.modrm.rm == 5;
}

/* The bit that extends the base register's number, which the vector prefixes hold inverted. */
static int base_extension(const ZydisDecodedInstruction *info) {
    switch (info->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX: return !info->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX: return !info->raw.evex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP: return !info->raw.xop.B;
    default: return info->raw.rex.B;
    }
}

/* The arena is too far away for a 32-bit displacement, so a register that the instruction does not use stands in for
 * rip. Neither rsp nor r12 can be a base without an extra byte. */
static void emit_rebased(Translator *translator, const uint8_t *code, const Decoded *decoded, const Translated *entry) {
    const uint64_t used = entry->instruction.reads | entry->instruction.writes, next = entry->pc + decoded->info.length;
    int base = base_extension(&decoded->info) << 3 | 7;
    while ((base & 7) == ENCODED_RSP || (used & SLOT(register_from_encoding(base)))) base--;
    emit_cell_move(translator, STORE, base, CELL_SPILL);
    EMIT(translator, REX_W | base >> 3, 0xb8 | (base & 7)); /* mov base, next */
    emit(translator, &next, sizeof next);
    uint8_t *mode = translator->arena + translator->end + decoded->info.raw.modrm.offset;
    emit(translator, code, decoded->info.length);
    *mode = 0x80 | (*mode & 0x38) | (base & 7);
    emit_cell_move(translator, LOAD, base, CELL_SPILL);
}

/* Turns `jmp OPERAND` or `call OPERAND` into a load of the operand into CELL_NEXT_PC. */
static void emit_indirect_target(Translator *translator, const uint8_t *code, const Decoded *decoded, uint64_t next) {
    const ZydisDecodedInstruction *info = &decoded->info;
    emit_cell_move(translator, STORE, ENCODED_RAX, CELL_SPILL);
    if (info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) EMIT(translator, 0x64);
    if (is_pc_relative(decoded)) {
        const uint64_t address = next + info->raw.disp.value;
        EMIT(translator, REX_W, 0xa1); /* mov rax, [address] */
        emit(translator, &address, sizeof address);
    } else {
        const size_t mode = info->raw.modrm.offset;
        EMIT(translator, REX_W | info->raw.rex.X << 1 | info->raw.rex.B, LOAD, code[mode] & 0xc7);
        emit(translator, code + mode + 1, info->length - mode - 1);
    }
    emit_cell_move(translator, STORE, ENCODED_RAX, CELL_NEXT_PC);
    emit_cell_move(translator, LOAD, ENCODED_RAX, CELL_SPILL);
}

static void emit_transfer(Translator *translator, const uint8_t *code, const Decoded *decoded,
                          const Translated *entry) {
    const uint64_t next = entry->pc + entry->instruction.length;
    if (entry->instruction.indirect) emit_indirect_target(translator, code, decoded, next);
    if (entry->instruction.operation == OP_CALL) { /* the guest's stack gets the real return address */
        EMIT(translator, 0x68);
        emit_32(translator, next);
        EMIT(translator, 0xc7, 0x44, 0x24, 0x04);
        emit_32(translator, next >> 32);
    }
    if (entry->instruction.indirect)
        emit_indirect_dispatch(translator);
    else
        emit_go_to(translator, entry->pc + entry->instruction.target);
}

/* The short form of the branch hops over a jump that skips the way to its target; jrcxz and loop have no other form. */
static void emit_branch(Translator *translator, const Decoded *decoded, const Translated *entry) {
    const bool long_form = decoded->info.opcode_map == ZYDIS_OPCODE_MAP_0F;
    EMIT(translator, long_form ? decoded->info.opcode - 0x10 : decoded->info.opcode, 2, 0xeb, 0);
    const size_t taken = translator->end;
    emit_go_to(translator, entry->pc + entry->instruction.target);
    translator->arena[taken - 1] = translator->end - taken;
}

bool logs_float_status(const Instruction *instruction) {
    return instruction->operation >= OP_FLOAT_ADD && instruction->operation <= OP_FLOAT_DIVIDE;
}

static void emit_plain(Translator *translator, const uint8_t *code, const Decoded *decoded, const Translated *entry) {
    if (is_pc_relative(decoded))
        emit_rebased(translator, code, decoded, entry);
    else
        emit(translator, code, decoded->info.length);
    if (translator->counts || !logs_float_status(&entry->instruction)) return;
    EMIT(translator, 0x0f, 0xae, 0x1d); /* stmxcsr */
    emit_distance(translator, CELLS_OFFSET + CELL_FLOAT_STATUS, 0);
    EMIT(translator, 0x0f, 0xae, 0x15); /* ldmxcsr, since the status bits are sticky */
    emit_distance(translator, CELLS_OFFSET + CELL_FLOAT_CLEAN, 0);
}

static void emit_call_trap(Translator *translator, const Translated *entry) {
    emit_next_pc(translator, entry->pc + entry->instruction.length);
    emit_trap(translator, TRAP_SYSTEM_CALL);
}

/* Returns whether the code after the instruction is likely to be needed too. */
static bool emit_effect(Translator *translator, const uint8_t *code, const Decoded *decoded, const Translated *entry) {
    if (translator->counts && entry->instruction.operation == OP_SYSTEM_CALL) {
        emit_call_trap(translator, entry);
        return true;
    }
    switch (entry->instruction.operation) {
    case OP_BRANCH: emit_branch(translator, decoded, entry); return true;
    case OP_CALL: emit_transfer(translator, code, decoded, entry); return true;
    case OP_JUMP: emit_transfer(translator, code, decoded, entry); return false;
    case OP_RETURN:
        EMIT(translator, 0x8f, 0x05); /* pop [cell] */
        emit_distance(translator, CELLS_OFFSET + CELL_NEXT_PC, 0);
        emit_indirect_dispatch(translator);
        return false;
    case OP_SYSTEM_CALL:
    case OP_FORBIDDEN: EMIT(translator, 0x0f, 0x0b); return false; /* ud2 */
    default: emit_plain(translator, code, decoded, entry); return true;
    }
}

bool translator_has_room(const Translator *translator) {
    return translator->entries->len + STRETCH_BYTES < (translator->counts ? MAX_COUNTED : MAX_ENTRIES) &&
           translator->end + STRETCH_BYTES * MAX_BYTES_FOR_ONE < TARGETS_OFFSET;
}

bool translate(Translator *translator, uint64_t pc, const MemorySource *memory) {
    uint8_t code[STRETCH_BYTES];
    if (!pc || !translator_has_room(translator)) return false;
    const size_t available = memory->read(memory->context, pc, code, sizeof code);
    bool after_call = false;
    for (size_t at = 0;;) {
        Decoded decoded;
        Translated entry = {.pc = pc + at};
        TableEntry *slot = table_find(translator, entry.pc);
        if (slot->pc || !decode_fully(code + at, available - at, &decoded, &entry.instruction)) {
            if (at > 0) emit_go_to(translator, entry.pc);
            return at > 0;
        }
        *slot = (TableEntry){entry.pc, ARENA_ADDRESS + translator->end};
        entry.table_index = slot - table_of(translator);
        if (translator->counts) remember_target(translator, slot, at == 0 || after_call);
        after_call = entry.instruction.operation == OP_CALL;
        if (translator->counts)
            emit_count(translator, translator->entries->len, &entry.instruction);
        else
            emit_log(translator, translator->entries->len);
        g_array_append_val(translator->entries, entry);
        if (!emit_effect(translator, code + at, &decoded, &entry)) return true;
        at += entry.instruction.length;
    }
}

static void patch_jump(Translator *translator, size_t at, size_t to) {
    emit_jump(&(Translator){.arena = translator->arena, .end = at}, to);
}

void translator_link(Translator *translator) {
    for (guint i = translator->links->len; i--;) {
        const Link *link = &g_array_index(translator->links, Link, i);
        const TableEntry *known = table_find(translator, link->pc);
        if (!known->pc) continue;
        patch_jump(translator, link->offset, known->code - ARENA_ADDRESS);
        g_array_remove_index_fast(translator->links, i);
    }
}

/* The flags and rax go on the recorder's stack, as in its dispatch. */
static void emit_borrow(Translator *translator) {
    emit_cell_move(translator, STORE, ENCODED_RSP, CELL_GUEST_STACK);
    emit_cell_move(translator, 0x8d, ENCODED_RSP, PAGE_BYTES); /* lea */
    EMIT(translator, 0x9c, 0x50);
}

static void emit_give_back(Translator *translator) {
    EMIT(translator, 0x58, 0x9d);
    emit_cell_move(translator, LOAD, ENCODED_RSP, CELL_GUEST_STACK);
}

static void emit_compare(Translator *translator, int encoded_register, size_t cell, size_t if_unequal) {
    emit_cell_move(translator, COMPARE, encoded_register, cell);
    EMIT(translator, 0x0f, 0x85);
    emit_distance(translator, if_unequal, 0);
}

static void emit_goal_check(Translator *translator, size_t if_unequal) {
    for (int i = 0; i < GENERAL_COUNT; i++)
        if (i != ENCODED_RSP)
            emit_compare(translator, i, CELL_GOAL_REGISTERS + 8 * register_from_encoding(i), if_unequal);
    emit_cell_move(translator, LOAD, ENCODED_RAX, CELL_GUEST_STACK);
    emit_compare(translator, ENCODED_RAX, CELL_GOAL_REGISTERS + 8 * RSP, if_unequal);
    for (int i = 0; i < GOAL_WORDS; i++) {
        emit_cell_move(translator, LOAD, ENCODED_RAX, CELL_GOAL_WORDS + 16 * i);
        EMIT(translator, REX_W, LOAD, 0x00); /* mov rax, [rax] */
        emit_compare(translator, ENCODED_RAX, CELL_GOAL_WORDS + 16 * i + 8, if_unequal);
    }
    emit_trap(translator, TRAP_AT_GOAL);
    emit_jump(translator, if_unequal);
}

/* Each counted instruction starts by spilling rcx, and a jump to the check takes the place of that. */
bool translator_set_goal(Translator *translator, uint64_t pc, const MemorySource *memory) {
    if (translator->goal)
        emit_cell_move(&(Translator){.arena = translator->arena, .end = translator->goal}, STORE, ENCODED_RCX,
                       CELL_SPILL);
    translator->goal = 0;
    if ((!table_find(translator, pc)->pc && !translate(translator, pc, memory)) || !translator_has_room(translator))
        return false;
    translator->goal = table_find(translator, pc)->code - ARENA_ADDRESS;
    const size_t way_back = translator->end;
    emit_give_back(translator);
    emit_cell_move(translator, STORE, ENCODED_RCX, CELL_SPILL);
    emit_jump(translator, translator->goal + CELL_MOVE_BYTES);
    patch_jump(translator, translator->goal, translator->end);
    emit_borrow(translator);
    emit_goal_check(translator, way_back);
    return true;
}

void translator_forget(Translator *translator) {
    g_array_set_size(translator->links, 0);
    translator->goal = 0;
    if (translator->counts) memset(translator->arena + TARGETS_OFFSET, 0, TARGETS * sizeof(uint64_t));
    for (guint i = 0; i < translator->entries->len; i++)
        table_of(translator)[g_array_index(translator->entries, Translated, i).table_index].pc = 0;
    g_array_set_size(translator->entries, 0);
    translator->end = CODE_OFFSET;
    emit(translator, recorder_start, (uintptr_t)recorder_end - (uintptr_t)recorder_start);
}

void translator_init(Translator *translator, uint8_t *arena) {
    *translator = (Translator){.arena = arena,
                               .entries = g_array_new(false, false, sizeof(Translated)),
                               .links = g_array_new(false, false, sizeof(Link))};
    translator_forget(translator);
}

void translator_deinit(Translator *translator) {
    g_array_unref(translator->entries);
    g_array_unref(translator->links);
}
