#include "arch/x86_64/translate.h"

#include "arch/x86_64/arena.h"
#include "arch/x86_64/decode.h"

#include <string.h>

enum {
    STRETCH_BYTES = 512,
    MAX_BYTES_FOR_ONE = 128,
    MAX_ENTRIES = 100000, /* keeps the table under half full */
    REX_W = 0x48,
    LOAD = 0x8b,
    STORE = 0x89,
    ENCODED_RAX = 0,
    ENCODED_RSP = 4,
};

typedef struct {
    uint64_t pc, code;
} TableEntry;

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

static void emit_go_to(Translator *translator, uint64_t pc) {
    const TableEntry *known = table_find(translator, pc);
    if (known->pc) {
        emit_jump(translator, known->code - ARENA_ADDRESS);
        return;
    }
    for (int half = 0; half < 2; half++) { /* mov dword [cell], half of pc */
        EMIT(translator, 0xc7, 0x05);
        emit_distance(translator, CELLS_OFFSET + CELL_NEXT_PC + 4 * half, 4);
        emit_32(translator, pc >> 32 * half);
    }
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
        emit_dispatch(translator);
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
    if (!logs_float_status(&entry->instruction)) return;
    EMIT(translator, 0x0f, 0xae, 0x1d); /* stmxcsr */
    emit_distance(translator, CELLS_OFFSET + CELL_FLOAT_STATUS, 0);
    EMIT(translator, 0x0f, 0xae, 0x15); /* ldmxcsr, since the status bits are sticky */
    emit_distance(translator, CELLS_OFFSET + CELL_FLOAT_CLEAN, 0);
}

/* Returns whether the code after the instruction is likely to be needed too. */
static bool emit_effect(Translator *translator, const uint8_t *code, const Decoded *decoded, const Translated *entry) {
    switch (entry->instruction.operation) {
    case OP_BRANCH: emit_branch(translator, decoded, entry); return true;
    case OP_CALL: emit_transfer(translator, code, decoded, entry); return true;
    case OP_JUMP: emit_transfer(translator, code, decoded, entry); return false;
    case OP_RETURN:
        EMIT(translator, 0x8f, 0x05); /* pop [cell] */
        emit_distance(translator, CELLS_OFFSET + CELL_NEXT_PC, 0);
        emit_dispatch(translator);
        return false;
    case OP_SYSTEM_CALL:
    case OP_FORBIDDEN: EMIT(translator, 0x0f, 0x0b); return false; /* ud2 */
    default: emit_plain(translator, code, decoded, entry); return true;
    }
}

bool translator_has_room(const Translator *translator) {
    return translator->entries->len + STRETCH_BYTES < MAX_ENTRIES &&
           translator->end + STRETCH_BYTES * MAX_BYTES_FOR_ONE < TABLE_OFFSET;
}

bool translate(Translator *translator, uint64_t pc, const MemorySource *memory) {
    uint8_t code[STRETCH_BYTES];
    if (!pc || !translator_has_room(translator)) return false;
    const size_t available = memory->read(memory->context, pc, code, sizeof code);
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
        emit_log(translator, translator->entries->len);
        g_array_append_val(translator->entries, entry);
        if (!emit_effect(translator, code + at, &decoded, &entry)) return true;
        at += entry.instruction.length;
    }
}

void translator_forget(Translator *translator) {
    for (guint i = 0; i < translator->entries->len; i++)
        table_of(translator)[g_array_index(translator->entries, Translated, i).table_index].pc = 0;
    g_array_set_size(translator->entries, 0);
    translator->end = CODE_OFFSET;
    emit(translator, recorder_start, (uintptr_t)recorder_end - (uintptr_t)recorder_start);
}

void translator_init(Translator *translator, uint8_t *arena) {
    *translator = (Translator){.arena = arena, .entries = g_array_new(false, false, sizeof(Translated))};
    translator_forget(translator);
}

void translator_deinit(Translator *translator) {
    g_array_unref(translator->entries);
}
