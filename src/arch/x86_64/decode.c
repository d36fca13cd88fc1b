/* Which registers and memory an instruction uses. */
#include "arch/x86_64/decode.h"

#include "arch/x86_64/names.h"
#include "base/base.h"

#include <string.h>

enum { FIRST_MASK_SLOT = GENERAL_COUNT, X87_SLOT = FIRST_MASK_SLOT + 8 };

int register_from_encoding(int number) {
    static const uint8_t low[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    return number < 8 ? low[number] : number;
}

static int slot_of(ZydisRegister name) {
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return register_from_encoding(
            ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name)));
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM: return MIN(FIRST_VECTOR_SLOT + ZydisRegisterGetId(name), FLAGS_SLOT - 1);
    case ZYDIS_REGCLASS_MASK:
        return name == ZYDIS_REGISTER_K0 ? NO_REGISTER : FIRST_MASK_SLOT + ZydisRegisterGetId(name);
    case ZYDIS_REGCLASS_X87: return X87_SLOT;
    default: return NO_REGISTER;
    }
}

static uint64_t slot_set(ZydisRegister name) {
    const int slot = slot_of(name);
    return slot == NO_REGISTER ? 0 : SLOT(slot);
}

static void add_register(const ZydisDecodedOperand *operand, Instruction *instruction) {
    const int slot = slot_of(operand->reg.value);
    /* The stack engine tracks pushes and pops without making them wait for each other. */
    if (slot == NO_REGISTER || (slot == RSP && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)) return;
    const bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    const bool merges =
        (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) || (writes && slot < GENERAL_COUNT && operand->size < 32);
    if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) || merges) instruction->reads |= SLOT(slot);
    if (writes) instruction->writes |= SLOT(slot);
}

static void add_memory(const Decoded *decoded, const ZydisDecodedOperand *operand, Instruction *instruction) {
    const ZydisDecodedOperandMem *memory = &operand->mem;
    const uint64_t registers = slot_set(memory->base) | slot_set(memory->index);
    if (memory->type != ZYDIS_MEMOP_TYPE_MEM) {
        instruction->reads |= registers;
        return;
    }
    instruction->address_reads |= registers;
    if (instruction->access_count == MAX_ACCESSES) return;
    MemoryAccess *access = &instruction->accesses[instruction->access_count++];
    *access = (MemoryAccess){.displacement = memory->disp.value,
                             .bytes = MAX(operand->size / 8, 1),
                             .base = slot_of(memory->base),
                             .index = slot_of(memory->index),
                             .scale = memory->scale,
                             .from_pc = memory->base == ZYDIS_REGISTER_RIP,
                             .from_thread = memory->segment == ZYDIS_REGISTER_FS,
                             .loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
                             .stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE};
    const bool pushes = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && access->base == RSP && access->stores;
    access->non_temporal = access->stores && strstr(ZydisMnemonicGetString(decoded->info.mnemonic), "movnt");
    if (access->from_pc) access->displacement += decoded->info.length;
    if (pushes) access->displacement = -access->bytes;
}

/* The renamer knows the result of x ^ x and its like, so they wait for nothing. */
static bool breaks_dependence(const Decoded *decoded) {
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    const int count = decoded->info.operand_count_visible;
    if (count < 2 || !(strstr(name, "xor") || g_str_equal(name, "sub") || strstr(name, "pcmpeq"))) return false;
    const ZydisDecodedOperand *last = &decoded->operands[count - 1];
    return last->type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last->reg.value == last[-1].reg.value;
}

/* A scalar conversion or root names a register just for the upper part of its result, which nothing reads. */
static bool only_fills_upper_part(const Decoded *decoded, int operand) {
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    return operand == 1 && decoded->info.operand_count_visible >= 3 &&
           (g_str_has_prefix(name, "vcvts") || g_str_has_prefix(name, "vsqrts") || g_str_has_prefix(name, "vrounds"));
}

static void add_operands(const Decoded *decoded, Instruction *instruction) {
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        const bool vector =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (slot_set(operand->reg.value) & VECTOR_SLOTS);
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !only_fills_upper_part(decoded, i))
            add_register(operand, instruction);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) add_memory(decoded, operand, instruction);
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            instruction->target = decoded->info.length + operand->imm.value.s;
        if (i == 0) instruction->packed = true;
        if ((vector || operand->type == ZYDIS_OPERAND_TYPE_MEMORY) && operand->size < 128) instruction->packed = false;
    }
    const ZydisAccessedFlags *flags = decoded->info.cpu_flags;
    if (flags && flags->tested) instruction->reads |= SLOT(FLAGS_SLOT);
    if (flags && (flags->modified | flags->set_0 | flags->undefined)) instruction->writes |= SLOT(FLAGS_SLOT);
    if (!((instruction->reads | instruction->writes) & VECTOR_SLOTS)) instruction->packed = false;
    if (breaks_dependence(decoded)) instruction->reads = 0;
}

bool decode_fully(const uint8_t *code, size_t available, Decoded *decoded, Instruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, available, &decoded->info, decoded->operands)))
        return false;
    *instruction = (Instruction){.length = decoded->info.length, .operation = classify(decoded)};
    if (instruction->operation != OP_NOTHING) add_operands(decoded, instruction);
    const ZydisInstructionCategory category = decoded->info.meta.category;
    instruction->indirect = (instruction->operation == OP_JUMP || instruction->operation == OP_CALL) &&
                            decoded->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    const uint8_t row = decoded->info.opcode >> 4; /* 7 and 8 hold the jumps on flags, short and near */
    if (instruction->operation == OP_BRANCH && (row == 7 || row == 8))
        instruction->condition = 1 + (decoded->info.opcode & 15);
    instruction->keeps_frame = category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
                               decoded->info.mnemonic == ZYDIS_MNEMONIC_LEAVE || (instruction->writes & SLOT(RSP));
    return true;
}

bool instruction_decode(const uint8_t *code, size_t available, Instruction *instruction) {
    Decoded decoded;
    return decode_fully(code, available, &decoded, instruction);
}

uint64_t access_address(const MemoryAccess *access, const uint64_t *general, uint64_t pc, uint64_t thread_pointer) {
    return access->displacement + (access->from_pc ? pc : 0) + (access->from_thread ? thread_pointer : 0) +
           (access->base == NO_REGISTER ? 0 : general[access->base]) +
           (access->index == NO_REGISTER ? 0 : general[access->index] * access->scale);
}

/* The conditions come in pairs, the second the opposite of the first. */
BranchOutcome branch_outcome(const Instruction *branch, uint64_t flags) {
    if (!branch->condition || !flags) return OUTCOME_UNKNOWN;
    const bool carry = flags & ZYDIS_CPUFLAG_CF, parity = flags & ZYDIS_CPUFLAG_PF, zero = flags & ZYDIS_CPUFLAG_ZF;
    const bool sign = flags & ZYDIS_CPUFLAG_SF, overflow = flags & ZYDIS_CPUFLAG_OF, less = sign != overflow;
    const bool holds[] = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
    const int code = branch->condition - 1;
    return holds[code / 2] != code % 2 ? OUTCOME_TAKEN : OUTCOME_NOT_TAKEN;
}

char *instruction_text(const uint8_t *code, size_t available, uint64_t address, bool att) {
    Decoded decoded;
    Instruction instruction;
    if (!decode_fully(code, available, &decoded, &instruction)) return NULL;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, att ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    formatter.hex_uppercase = false;
    formatter.addr_padding_absolute = formatter.disp_padding = formatter.imm_padding = ZYDIS_PADDING_DISABLED;
    char text[256];
    const ZyanStatus status =
        ZydisFormatterFormatInstruction(&formatter, &decoded.info, decoded.operands, decoded.info.operand_count_visible,
                                        text, sizeof text, address, NULL);
    return ZYAN_SUCCESS(status) ? g_strdup(text) : NULL;
}

/* Whether straight code from here to the end sets eax with its first instruction and leaves it alone. */
static bool eax_survives(const uint8_t *code, size_t length) {
    Instruction instruction;
    for (size_t at = 0; at < length; at += instruction.length) {
        if (!instruction_decode(code + at, length - at, &instruction) || instruction.operation >= OP_JUMP) return false;
        if (at > 0 && (instruction.writes & SLOT(RAX))) return false;
    }
    return true;
}

bool code_ends_in_system_call(const uint8_t *code, size_t length, int64_t *number) {
    if (length < 2 || code[length - 2] != 0x0f || code[length - 1] != 0x05) return false;
    *number = -1;
    const size_t end = length - 2;
    for (size_t at = end; at-- > 0 && *number < 0;) {
        const bool constant = end - at >= 5 && code[at] == 0xb8 && !code[at + 3] && !code[at + 4]; /* mov eax, N */
        const bool zero = end - at >= 2 && code[at] == 0x31 && code[at + 1] == 0xc0;               /* xor eax, eax */
        if ((constant || zero) && eax_survives(code + at, end - at))
            *number = zero ? 0 : code[at + 1] | code[at + 2] << 8;
    }
    return true;
}
