/* Which kind of operation an instruction is. */
#include "arch/x86_64/decode.h"

#include "base/base.h"

/* Vector and x87 mnemonics, less any leading v, by how they start. The first match counts. */
static const struct {
    const char *start;
    Operation operation;
} vector_families[] = {
    {"div", OP_FLOAT_DIVIDE},    {"sqrt", OP_FLOAT_DIVIDE},  {"fdiv", OP_FLOAT_DIVIDE},   {"fsqrt", OP_FLOAT_DIVIDE},
    {"fmadd", OP_FLOAT_FUSED},   {"fmsub", OP_FLOAT_FUSED},  {"fnm", OP_FLOAT_FUSED},     {"mul", OP_FLOAT_MULTIPLY},
    {"fmul", OP_FLOAT_MULTIPLY}, {"add", OP_FLOAT_ADD},      {"sub", OP_FLOAT_ADD},       {"fadd", OP_FLOAT_ADD},
    {"fsub", OP_FLOAT_ADD},      {"hadd", OP_FLOAT_ADD},     {"cvt", OP_CONVERT},         {"round", OP_CONVERT},
    {"pmul", OP_CONVERT},        {"pmadd", OP_CONVERT},      {"psad", OP_CONVERT},        {"comis", OP_CONVERT},
    {"ucomis", OP_CONVERT},      {"aes", OP_CONVERT},        {"sha", OP_CONVERT},         {"pclmul", OP_CONVERT},
    {"perm2", OP_CONVERT},       {"pextr", OP_CONVERT},      {"extract", OP_CONVERT},     {"pmovmsk", OP_CONVERT},
    {"movmsk", OP_CONVERT},      {"rcp", OP_CONVERT},        {"rsqrt", OP_CONVERT},       {"gather", OP_MICROCODED},
    {"pgather", OP_MICROCODED},  {"scatter", OP_MICROCODED}, {"pscatter", OP_MICROCODED}, {"pcmpistr", OP_MICROCODED},
    {"pcmpestr", OP_MICROCODED}, {"fprem", OP_MICROCODED},   {"fsin", OP_MICROCODED},     {"fcos", OP_MICROCODED},
    {"fyl", OP_MICROCODED},      {"f2xm", OP_MICROCODED},    {"fpatan", OP_MICROCODED},   {"mov", OP_MOVE},
    {"lddqu", OP_MOVE},
};

static bool uses_register_class(const Decoded *decoded, ZydisRegisterClass first, ZydisRegisterClass last) {
    for (int i = 0; i < decoded->info.operand_count; i++) {
        if (decoded->operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        const ZydisRegisterClass class = ZydisRegisterGetClass(decoded->operands[i].reg.value);
        if (class >= first && class <= last) return true;
    }
    return false;
}

static Operation classify_vector(const Decoded *decoded) {
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    name += *name == 'v';
    for (size_t i = 0; i < G_N_ELEMENTS(vector_families); i++) {
        if (!g_str_has_prefix(name, vector_families[i].start)) continue;
        const bool crosses = uses_register_class(decoded, ZYDIS_REGCLASS_GPR8, ZYDIS_REGCLASS_GPR64);
        return vector_families[i].operation == OP_MOVE && crosses ? OP_CONVERT : vector_families[i].operation;
    }
    return OP_VECTOR;
}

static Operation classify_category(const Decoded *decoded) {
    switch (decoded->info.meta.category) {
    case ZYDIS_CATEGORY_COND_BR: return OP_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR: return OP_JUMP;
    case ZYDIS_CATEGORY_CALL: return OP_CALL;
    case ZYDIS_CATEGORY_RET: return decoded->info.opcode == 0xc3 ? OP_RETURN : OP_FORBIDDEN;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_CET: return OP_NOTHING;
    case ZYDIS_CATEGORY_PREFETCH: return OP_PREFETCH;
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
    case ZYDIS_CATEGORY_CLFLUSHOPT: return OP_MICROCODED;
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_SEGOP:
    case ZYDIS_CATEGORY_RDWRFSGS:
    case ZYDIS_CATEGORY_PKU:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_WAITPKG: return OP_FORBIDDEN;
    default: break;
    }
    if (uses_register_class(decoded, ZYDIS_REGCLASS_X87, ZYDIS_REGCLASS_ZMM)) return classify_vector(decoded);
    const ZydisInstructionCategory category = decoded->info.meta.category;
    const bool moves =
        category == ZYDIS_CATEGORY_DATAXFER || category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP;
    return moves ? OP_MOVE : OP_SIMPLE;
}

Operation classify(const Decoded *decoded) {
    const ZydisDecodedInstruction *info = &decoded->info;
    const bool locked = info->attributes & ZYDIS_ATTRIB_HAS_LOCK;
    if (info->mnemonic == ZYDIS_MNEMONIC_SYSCALL) return OP_SYSTEM_CALL;
    if ((info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) || info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        uses_register_class(decoded, ZYDIS_REGCLASS_SEGMENT, ZYDIS_REGCLASS_SEGMENT))
        return OP_FORBIDDEN;
    switch (info->mnemonic) {

    case ZYDIS_MNEMONIC_PAUSE: return OP_PAUSE;
    case ZYDIS_MNEMONIC_VZEROUPPER: return OP_NOTHING;
    case ZYDIS_MNEMONIC_MFENCE: return OP_ATOMIC;
    case ZYDIS_MNEMONIC_XCHG: return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? OP_SWAP : OP_SIMPLE;
    case ZYDIS_MNEMONIC_CMPXCHG:
    case ZYDIS_MNEMONIC_CMPXCHG16B:
    case ZYDIS_MNEMONIC_BTS: return locked ? OP_SWAP : OP_SIMPLE;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV: return info->operand_width == 64 ? OP_WIDE_DIVIDE : OP_DIVIDE;
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_MULX:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_PDEP:
    case ZYDIS_MNEMONIC_PEXT: return OP_MULTIPLY;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_CLFLUSH: return OP_MICROCODED;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_UD2: return OP_FORBIDDEN;
    default: return locked ? OP_ATOMIC : classify_category(decoded);
    }
}
