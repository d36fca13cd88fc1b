/* Instructions that touch no memory, by the encoding groups of Arm's reference manual. */
#include "arch/a64.h"

#include "base/base.h"

/* The manual's fields d, n, m and a, as general (X) or vector (V) registers. */
enum {
    TO_X = 1 << 0,
    TO_SP = 1 << 1, /* as TO_X, where 31 is the stack pointer */
    TO_V = 1 << 2,
    TO_FLAGS = 1 << 3,
    TO_LINK = 1 << 4,
    XD = 1 << 5,
    XN = 1 << 6,
    SPN = 1 << 7,
    XM = 1 << 8,
    XA = 1 << 9,
    VD = 1 << 10,
    VN = 1 << 11,
    VM = 1 << 12,
    VM_LANE = 1 << 13, /* for 16-bit lanes, the field's top bit is part of the lane's number */
    VA = 1 << 14,
    FLAGS = 1 << 15,
    LINK = 1 << 16,
    OFFSET_26 = 1 << 17,
    OFFSET_19 = 1 << 18,
    OFFSET_14 = 1 << 19,
    ONE_LANE = 1 << 20,

    X_UNARY = TO_X | XN,
    X_BINARY = X_UNARY | XM,
    V_UNARY = TO_V | VN,
    V_BINARY = V_UNARY | VM,
};

typedef struct {
    uint32_t mask, value;
    Operation operation;
    unsigned operands;
} Form;

/* The first match counts. */
static const Form forms[] = {
    /* Integers */
    {0x1f000000, 0x10000000, OP_SIMPLE, TO_X},                       /* adr, adrp */
    {0x3f800000, 0x31000000, OP_SIMPLE, TO_X | SPN | TO_FLAGS},      /* adds, subs with a constant */
    {0x1f000000, 0x11000000, OP_SIMPLE, TO_SP | SPN},                /* add, sub */
    {0x7f800000, 0x72000000, OP_SIMPLE, X_UNARY | TO_FLAGS},         /* ands */
    {0x1f800000, 0x12000000, OP_SIMPLE, TO_SP | XN},                 /* and, orr, eor */
    {0x7f800000, 0x72800000, OP_SIMPLE, TO_X | XD},                  /* movk */
    {0x1f800000, 0x12800000, OP_MOVE, TO_X},                         /* movz, movn */
    {0x7f800000, 0x33000000, OP_SIMPLE, X_UNARY | XD},               /* bfi */
    {0x1f800000, 0x13000000, OP_SIMPLE, X_UNARY},                    /* shifts and extensions */
    {0x1f800000, 0x13800000, OP_SIMPLE, X_BINARY},                   /* extr */
    {0x7fe0ffe0, 0x2a0003e0, OP_MOVE, TO_X | XM},                    /* mov */
    {0x7f000000, 0x6a000000, OP_SIMPLE, X_BINARY | TO_FLAGS},        /* ands, bics with a register */
    {0x3f200000, 0x2b200000, OP_SIMPLE, TO_X | SPN | XM | TO_FLAGS}, /* adds, subs, extended */
    {0x1f200000, 0x0b200000, OP_SIMPLE, TO_SP | SPN | XM},
    {0x3f200000, 0x2b000000, OP_SIMPLE, X_BINARY | TO_FLAGS},         /* adds, subs, shifted */
    {0x1e000000, 0x0a000000, OP_SIMPLE, X_BINARY},                    /* add, sub, logic */
    {0x3fe0fc00, 0x3a000000, OP_SIMPLE, X_BINARY | FLAGS | TO_FLAGS}, /* adcs, sbcs */
    {0x1fe0fc00, 0x1a000000, OP_SIMPLE, X_BINARY | FLAGS},
    {0x1fe00800, 0x1a400800, OP_SIMPLE, XN | FLAGS | TO_FLAGS}, /* ccmp */
    {0x1fe00800, 0x1a400000, OP_SIMPLE, XN | XM | FLAGS | TO_FLAGS},
    {0x1fe00000, 0x1a800000, OP_SIMPLE, X_BINARY | FLAGS}, /* csel */
    {0xffe0f800, 0x9ac00800, OP_WIDE_DIVIDE, X_BINARY},
    {0xffe0f800, 0x1ac00800, OP_DIVIDE, X_BINARY},
    {0x7fe0e000, 0x1ac04000, OP_MULTIPLY, X_BINARY},      /* crc32 */
    {0x5fe00000, 0x1ac00000, OP_SIMPLE, X_BINARY},        /* shifts by a register */
    {0xffff0000, 0xdac10000, OP_SIMPLE, TO_X | XD},       /* pointer signatures */
    {0x5fe00000, 0x5ac00000, OP_SIMPLE, X_UNARY},         /* rev, clz */
    {0x1f000000, 0x1b000000, OP_MULTIPLY, X_BINARY | XA}, /* madd, umulh */

    /* Branches and the system */
    {0xfc000000, 0x14000000, OP_JUMP, OFFSET_26},
    {0xfc000000, 0x94000000, OP_CALL, OFFSET_26 | TO_LINK},
    {0xff000000, 0x54000000, OP_BRANCH, OFFSET_19 | FLAGS},
    {0x7e000000, 0x34000000, OP_BRANCH, OFFSET_19 | XD}, /* cbz */
    {0x7e000000, 0x36000000, OP_BRANCH, OFFSET_14 | XD}, /* tbz */
    {0xfffffc1f, 0xd61f0000, OP_JUMP, XN},
    {0xfffffc1f, 0xd63f0000, OP_CALL, XN | TO_LINK},
    {0xfffffc1f, 0xd65f0000, OP_RETURN, XN},
    {0xfffffbff, 0xd65f0bff, OP_RETURN, LINK}, /* retaa, retab */
    {0xffe0001f, 0xd4000001, OP_SYSTEM_CALL},
    {0xffffffff, 0xd503203f, OP_PAUSE},            /* yield */
    {0xffffffdf, 0xd503205f, OP_PAUSE},            /* wfe, wfi */
    {0xfffff0ff, 0xd50330df, OP_PAUSE},            /* isb, which spin loops use because yield takes no time */
    {0xfffff0df, 0xd503309f, OP_ATOMIC},           /* dmb, dsb */
    {0xffffe01f, 0xd503201f, OP_NOTHING},          /* other hints, clrex */
    {0xffffffe0, 0xd53bd040, OP_MOVE, TO_X},       /* reading the thread pointer */
    {0xfff00000, 0xd5300000, OP_MICROCODED, TO_X}, /* mrs */
    {0xffff0000, 0xd51b0000, OP_MICROCODED, XD},   /* msr */
    {0xfffff000, 0xd50b7000, OP_MICROCODED, XD},   /* cache maintenance */

    /* Scalar floating point */
    {0x5f000000, 0x1f000000, OP_FLOAT_FUSED, V_BINARY | VA},
    {0x5f260000, 0x1e020000, OP_CONVERT, TO_V | XN}, /* from and to fixed point */
    {0x5f200000, 0x1e000000, OP_CONVERT, TO_X | VN},
    {0x5f26fc00, 0x1e220000, OP_CONVERT, TO_V | XN}, /* scvtf */
    {0x5f27fc00, 0x1e270000, OP_CONVERT, TO_V | XN}, /* fmov */
    {0x5f20fc00, 0x1e200000, OP_CONVERT, TO_X | VN},
    {0x5f3ffc00, 0x1e204000, OP_MOVE, V_UNARY},
    {0x5f3ffc00, 0x1e21c000, OP_FLOAT_DIVIDE, V_UNARY},  /* fsqrt */
    {0x5f3e7c00, 0x1e204000, OP_VECTOR, V_UNARY},        /* fabs, fneg */
    {0x5f207c00, 0x1e204000, OP_CONVERT, V_UNARY},       /* fcvt, frint */
    {0x5f203c08, 0x1e202008, OP_CONVERT, VN | TO_FLAGS}, /* fcmp */
    {0x5f203c00, 0x1e202000, OP_CONVERT, VN | VM | TO_FLAGS},
    {0x5f201c00, 0x1e201000, OP_MOVE, TO_V},
    {0x5f200c00, 0x1e200400, OP_CONVERT, VN | VM | FLAGS | TO_FLAGS}, /* fccmp */
    {0x5f200c00, 0x1e200c00, OP_VECTOR, V_BINARY | FLAGS},            /* fcsel */
    {0x5f207c00, 0x1e200800, OP_FLOAT_MULTIPLY, V_BINARY},
    {0x5f20fc00, 0x1e201800, OP_FLOAT_DIVIDE, V_BINARY},
    {0x5f200c00, 0x1e200800, OP_FLOAT_ADD, V_BINARY}, /* with fmin and fmax */

    /* Advanced SIMD. Bit 28 marks the scalar form of each. */
    {0xbfe08400, 0x2e000400, OP_VECTOR, V_UNARY | VD | ONE_LANE}, /* ins */
    {0xbfe0fc00, 0x0e001c00, OP_CONVERT, TO_V | VD | XN | ONE_LANE},
    {0xbfe0ec00, 0x0e002c00, OP_CONVERT, TO_X | VN | ONE_LANE}, /* smov, umov */
    {0xbfe0fc00, 0x0e000c00, OP_CONVERT, TO_V | XN},            /* dup */
    {0xafe0fc00, 0x0e000400, OP_VECTOR, V_UNARY},
    {0x9ff89400, 0x0f001400, OP_VECTOR, TO_V | VD}, /* orr, bic with a constant */
    {0x9ff8d400, 0x0f009400, OP_VECTOR, TO_V | VD},
    {0x9ff80400, 0x0f000400, OP_MOVE, TO_V},                          /* movi */
    {0x8f80dc00, 0x0f001400, OP_VECTOR, V_UNARY | VD},                /* ssra */
    {0xaf80ec00, 0x2f004400, OP_VECTOR, V_UNARY | VD},                /* sri, sli */
    {0x8f80e400, 0x0f00e400, OP_CONVERT, V_UNARY},                    /* fixed point */
    {0x8f800400, 0x0f000400, OP_VECTOR, V_UNARY},                     /* shifts */
    {0xaf00b400, 0x0f001000, OP_FLOAT_FUSED, V_UNARY | VM_LANE | VD}, /* products with one lane */
    {0x8f00f400, 0x0f009000, OP_FLOAT_MULTIPLY, V_UNARY | VM_LANE},
    {0x8f00c400, 0x0f008000, OP_CONVERT, V_UNARY | VM_LANE},
    {0xaf00e400, 0x0f00c000, OP_CONVERT, V_UNARY | VM_LANE},
    {0x8f000400, 0x0f000000, OP_CONVERT, V_UNARY | VM_LANE | VD},
    {0xaf20fc00, 0x0e20cc00, OP_FLOAT_FUSED, V_BINARY | VD},
    {0xaf20fc00, 0x2e20fc00, OP_FLOAT_DIVIDE, V_BINARY},
    {0x8f20dc00, 0x0e20dc00, OP_FLOAT_MULTIPLY, V_BINARY}, /* with frecps */
    {0x8f20c400, 0x0e20c400, OP_FLOAT_ADD, V_BINARY},      /* with comparisons */
    {0x8f20fc00, 0x0e209400, OP_CONVERT, V_BINARY | VD},   /* mla */
    {0x8f20fc00, 0x0e209c00, OP_CONVERT, V_BINARY},        /* mul */
    {0xbfe0fc00, 0x2e201c00, OP_VECTOR, V_BINARY},         /* eor */
    {0xbf20fc00, 0x2e201c00, OP_VECTOR, V_BINARY | VD},    /* bsl, bit, bif */
    {0xbfbffc00, 0x2ea1f800, OP_FLOAT_DIVIDE, V_UNARY},    /* fsqrt */
    {0x8f3f8c00, 0x0e218800, OP_CONVERT, V_UNARY},         /* fcvtzs, frint, frecpe */
    {0x8f3ffc00, 0x0e206800, OP_VECTOR, V_UNARY | VD},     /* sadalp */
    {0x8f3e0c00, 0x0e200800, OP_VECTOR, V_UNARY},
    {0x8f3e0c00, 0x0e300800, OP_CONVERT, V_UNARY},       /* across lanes */
    {0x8f3e0c00, 0x0e280800, OP_CONVERT, V_UNARY | VD},  /* aes */
    {0x8f20cc00, 0x0e208000, OP_CONVERT, V_BINARY | VD}, /* smlal */
    {0x8f20cc00, 0x0e20c000, OP_CONVERT, V_BINARY},      /* smull, pmull */
    {0x8f208400, 0x0e008400, OP_CONVERT, V_BINARY | VD}, /* sdot */
    {0xff208c00, 0x5e000000, OP_CONVERT, V_BINARY | VD}, /* sha */
    {0x0e000000, 0x0e000000, OP_VECTOR, V_BINARY},

    /* SVE. Predicate registers are not followed. */
    {0xff20f000, 0x04205000, OP_SIMPLE, TO_SP | XM},         /* addvl, rdvl */
    {0xff30f800, 0x0420e000, OP_SIMPLE, TO_X},               /* cntw */
    {0xff20e000, 0x0420e000, OP_SIMPLE, TO_X | XD},          /* incw */
    {0xff20e000, 0x25200000, OP_SIMPLE, XN | XM | TO_FLAGS}, /* whilelo */
    {0xff3fc000, 0x25208000, OP_SIMPLE, TO_X},               /* cntp */
    {0xff38f800, 0x25288800, OP_SIMPLE, TO_X | XD},          /* incp */
    {0xff38c000, 0x2538c000, OP_MOVE, TO_V},
    {0xff20c000, 0x2520c000, OP_VECTOR, TO_V | VD},
    {0xff204000, 0x25000000, OP_VECTOR, VN | TO_FLAGS}, /* comparisons */
    {0xff000000, 0x24000000, OP_VECTOR, VN | VM | TO_FLAGS},
    {0xff000000, 0x25000000, OP_SIMPLE}, /* predicates alone */
    {0xff200000, 0x65200000, OP_FLOAT_FUSED, V_BINARY | VD},
    {0xff20f800, 0x65000000, OP_FLOAT_ADD, V_BINARY},
    {0xff20fc00, 0x65000800, OP_FLOAT_MULTIPLY, V_BINARY},
    {0xff3ee000, 0x650c8000, OP_FLOAT_DIVIDE, V_UNARY | VD},
    {0xff3fe000, 0x650da000, OP_FLOAT_DIVIDE, V_UNARY},
    {0xff3fe000, 0x65028000, OP_FLOAT_MULTIPLY, V_UNARY | VD},
    {0xff20e000, 0x65008000, OP_FLOAT_ADD, V_UNARY | VD},
    {0xff3fe000, 0x65182000, OP_FLOAT_ADD, V_UNARY | VD}, /* fadda */
    {0xfe000000, 0x64000000, OP_CONVERT, V_UNARY},
    {0xff3ffc00, 0x05203800, OP_CONVERT, TO_V | XN}, /* dup */
    {0xfffffc00, 0x0420bc00, OP_MOVE, V_UNARY},      /* movprfx */
    {0xfe200000, 0x04200000, OP_VECTOR, V_BINARY},
    {0x9e000000, 0x04000000, OP_VECTOR, V_UNARY | VD},
};

static uint64_t slots_if(unsigned wanted, uint64_t slots) {
    return wanted ? slots : 0;
}

static uint64_t slots_read(uint32_t word, unsigned operands) {
    const uint32_t lane_word = a64_bits(word, 23, 23) ? word : word & ~(1U << 20);
    return slots_if(operands & XD, a64_general(word, 0)) | slots_if(operands & XN, a64_general(word, 5)) |
           slots_if(operands & SPN, a64_general_or_stack(word, 5)) | slots_if(operands & XM, a64_general(word, 16)) |
           slots_if(operands & XA, a64_general(word, 10)) | slots_if(operands & VD, a64_vector(word, 0)) |
           slots_if(operands & VN, a64_vector(word, 5)) | slots_if(operands & VM, a64_vector(word, 16)) |
           slots_if(operands & VM_LANE, a64_vector(lane_word, 16)) | slots_if(operands & VA, a64_vector(word, 10)) |
           slots_if(operands & FLAGS, SLOT(FLAGS_SLOT)) | slots_if(operands & LINK, SLOT(A64_LINK));
}

static uint64_t slots_written(uint32_t word, unsigned operands) {
    return slots_if(operands & TO_X, a64_general(word, 0)) | slots_if(operands & TO_SP, a64_general_or_stack(word, 0)) |
           slots_if(operands & TO_V, a64_vector(word, 0)) | slots_if(operands & TO_FLAGS, SLOT(FLAGS_SLOT)) |
           slots_if(operands & TO_LINK, SLOT(A64_LINK));
}

static int64_t branch_offset(uint32_t word, unsigned operands) {
    if (operands & OFFSET_26) return a64_signed_bits(word, 25, 0);
    if (operands & OFFSET_19) return a64_signed_bits(word, 23, 5);
    return operands & OFFSET_14 ? a64_signed_bits(word, 18, 5) : 0;
}

static bool is_packed(uint32_t word, const Form *form) {
    const bool simd = a64_bits(word, 28, 25) == 0x7, sve = a64_bits(word, 28, 25) == 0x2;
    return (simd || sve) && (form->operands & (TO_V | VN)) && !(form->operands & ONE_LANE);
}

static void apply(const Form *form, uint32_t word, Instruction *instruction) {
    instruction->operation = form->operation;
    instruction->reads = slots_read(word, form->operands);
    instruction->writes = slots_written(word, form->operands);
    instruction->target = branch_offset(word, form->operands) * A64_INSTRUCTION_BYTES;
    instruction->indirect = (form->operation == OP_JUMP || form->operation == OP_CALL) && (form->operands & XN);
    instruction->packed = is_packed(word, form);
    instruction->keeps_frame = (instruction->writes & SLOT(A64_STACK)) ||
                               (instruction->writes == SLOT(A64_FRAME) && instruction->reads == SLOT(A64_STACK));
}

Instruction a64_decode(uint32_t word, unsigned sve_bytes) {
    Instruction instruction = {.length = A64_INSTRUCTION_BYTES, .operation = OP_FORBIDDEN};
    if (a64_decode_memory(word, sve_bytes, &instruction)) return instruction;
    for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        if ((word & form->mask) != form->value) continue;
        apply(form, word, &instruction);
        break;
    }
    return instruction;
}
