/* Loads and stores: how much they move, from where, and through which registers. */
#include "arch/a64.h"

enum {
    POST_INDEXED = 1, /* the base steps after the access, so the constant is no part of the address */
    PRE_INDEXED = 3,
    FIRST_CALLEE_SAVED = 19,
    ZEROED_BLOCK_BYTES = 64, /* by dc zva, on every common core */
    SCALE_FACTOR = A64_UNSIGNED_INDEX - 1,
};

static bool bit(uint32_t word, int at) {
    return word >> at & 1;
}

static bool matches(uint32_t word, uint32_t mask, uint32_t value) {
    return (word & mask) == value;
}

/* The register that is loaded or stored. */
static uint64_t data_slot(uint32_t word, int at) {
    return bit(word, 26) ? a64_vector(word, at) : a64_general(word, at);
}

static MemoryAccess *transfer(Instruction *instruction, uint32_t word, unsigned bytes, bool loads, uint64_t data) {
    instruction->operation = OP_MOVE;
    instruction->address_reads = a64_general_or_stack(word, 5);
    *(loads ? &instruction->writes : &instruction->reads) = data;
    instruction->access_count = 1;
    instruction->accesses[0] = (MemoryAccess){
        .bytes = bytes, .base = a64_bits(word, 9, 5), .index = NO_REGISTER, .loads = loads, .stores = !loads};
    return instruction->accesses;
}

static void add_index(Instruction *instruction, uint32_t word, unsigned scale) {
    if (!a64_general(word, 16)) return;
    instruction->address_reads |= a64_general(word, 16);
    instruction->accesses[0].index = a64_bits(word, 20, 16);
    instruction->accesses[0].scale = scale;
}

static void add_offset(Instruction *instruction, int64_t offset, unsigned mode) {
    MemoryAccess *access = instruction->accesses;
    access->displacement = mode == POST_INDEXED ? 0 : offset;
    instruction->keeps_frame = access->base == A64_STACK && (mode == POST_INDEXED || mode == PRE_INDEXED);
}

static void update(Instruction *instruction, uint32_t word, Operation operation, unsigned bytes, uint64_t result) {
    transfer(instruction, word, bytes, true, result)->stores = true;
    instruction->operation = operation;
}

static void decode_atomic(uint32_t word, Instruction *instruction) {
    enum { SWAP = 8, LOAD_ACQUIRE = 12 };
    const unsigned bytes = 1 << a64_bits(word, 31, 30), kind = a64_bits(word, 15, 12);
    if (kind == LOAD_ACQUIRE) transfer(instruction, word, bytes, true, a64_general(word, 0));
    if (kind > SWAP) return;
    update(instruction, word, kind == SWAP ? OP_SWAP : OP_ATOMIC, bytes, a64_general(word, 0));
    instruction->reads = a64_general(word, 16);
}

static void decode_one_register(uint32_t word, Instruction *instruction) {
    const bool vector = bit(word, 26), ordered = !bit(word, 29), whole_vector = vector && bit(word, 23);
    const bool prefetches = !vector && a64_bits(word, 31, 30) == 3 && a64_bits(word, 23, 22) == 2;
    const bool loads = bit(word, 22) || (!vector && bit(word, 23));
    const bool scaled = bit(word, 24) && !ordered, indexed = !scaled && bit(word, 21);
    const unsigned bytes = whole_vector ? 16 : 1 << a64_bits(word, 31, 30), mode = a64_bits(word, 11, 10);
    if (indexed && mode != 2) return;
    transfer(instruction, word, prefetches ? 1 : bytes, loads, prefetches ? 0 : data_slot(word, 0));
    instruction->packed = whole_vector;
    if (prefetches) instruction->operation = OP_PREFETCH;
    const unsigned extension = bit(word, 13) ? 0 : bit(word, 15) ? A64_SIGNED_INDEX : A64_UNSIGNED_INDEX;
    if (scaled)
        add_offset(instruction, a64_bits(word, 21, 10) * bytes, 0);
    else if (indexed)
        add_index(instruction, word, (bit(word, 12) ? bytes : 1) | extension);
    else
        add_offset(instruction, a64_signed_bits(word, 20, 12), mode);
}

static void decode_pair(uint32_t word, Instruction *instruction) {
    const unsigned size = a64_bits(word, 31, 30), bytes = bit(word, 26) ? 4 << size : size == 2 ? 8 : 4;
    const MemoryAccess *access =
        transfer(instruction, word, 2 * bytes, bit(word, 22), data_slot(word, 0) | data_slot(word, 10));
    add_offset(instruction, a64_signed_bits(word, 21, 15) * bytes, a64_bits(word, 24, 23));
    instruction->packed = bytes == 16;
    instruction->keeps_frame |=
        access->base == A64_STACK && a64_general(word, 0) >= SLOT(FIRST_CALLEE_SAVED) && !bit(word, 26);
}

static void decode_literal(uint32_t word, Instruction *instruction) {
    const unsigned size = a64_bits(word, 31, 30), bytes = bit(word, 26) ? 4 << size : size == 1 ? 8 : 4;
    MemoryAccess *access = transfer(instruction, word, bytes, true, size == 3 ? 0 : data_slot(word, 0));
    access->base = NO_REGISTER;
    access->from_pc = true;
    access->displacement = a64_signed_bits(word, 23, 5) * A64_INSTRUCTION_BYTES;
    instruction->address_reads = 0;
    if (size == 3) instruction->operation = OP_PREFETCH;
}

static bool is_exclusive(uint32_t word) {
    return matches(word, 0x3f800000, 0x08000000) && (!bit(word, 21) || bit(word, 31));
}

bool a64_is_load_exclusive(uint32_t word) {
    return is_exclusive(word) && bit(word, 22);
}

bool a64_is_store_exclusive(uint32_t word) {
    return is_exclusive(word) && !bit(word, 22);
}

static void decode_compare_and_swap(uint32_t word, Instruction *instruction) {
    const bool pair = !bit(word, 23);
    const uint64_t expected = a64_general(word, 16) | a64_general(word | pair << 16, 16);
    update(instruction, word, OP_SWAP, (pair ? 8 : 1) << a64_bits(word, 31, 30), expected);
    instruction->reads = expected | a64_general(word, 0) | a64_general(word | pair, 0);
}

/* Exclusives, acquiring loads and releasing stores. */
static void decode_ordered(uint32_t word, Instruction *instruction) {
    const bool pair = bit(word, 21);
    transfer(instruction, word, (1 + pair) << a64_bits(word, 31, 30), bit(word, 22),
             a64_general(word, 0) | (pair ? a64_general(word, 10) : 0));
    if (!a64_is_store_exclusive(word)) return;
    instruction->operation = OP_ATOMIC;
    instruction->writes = a64_general(word, 16);
}

static uint64_t vector_list(uint32_t word, unsigned count) {
    uint64_t slots = 0;
    for (unsigned i = 0; i < count; i++) slots |= a64_vector(word + i, 0);
    return slots;
}

/* ld1 to ld4 and their stores, of whole registers. */
static void decode_structures(uint32_t word, Instruction *instruction) {
    static const uint8_t counts[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    const unsigned count = counts[a64_bits(word, 15, 12)];
    if (count) transfer(instruction, word, count * (8 << bit(word, 30)), bit(word, 22), vector_list(word, count));
    instruction->packed = true;
}

/* The same for one lane of each register, or one element copied to all lanes. */
static void decode_lanes(uint32_t word, Instruction *instruction) {
    const unsigned count = 2 * bit(word, 13) + bit(word, 21) + 1, kind = a64_bits(word, 15, 14);
    const unsigned size = kind == 3 ? a64_bits(word, 11, 10) : kind + (kind == 2 && bit(word, 10));
    transfer(instruction, word, count << size, bit(word, 22), vector_list(word, count));
    if (kind != 3) instruction->reads |= instruction->writes;
}

/* Contiguous accesses are taken to have every lane active. Gathers and the rest have no single address. */
static void decode_scalable(uint32_t word, unsigned sve_bytes, Instruction *instruction) {
    const bool loads = a64_bits(word, 31, 29) != 7, contiguous = matches(word, 0xbe000000, 0xa4000000);
    const unsigned high = a64_bits(word, 24, 23), low = a64_bits(word, 22, 21), form = a64_bits(word, 15, 13);
    const unsigned stored = high > low ? 3 - high : high, lane = high > low ? 3 - low : low; /* log2 of their bytes */
    const unsigned bytes = sve_bytes >> lane << stored;
    const uint64_t data = a64_vector(word, 0);
    instruction->packed = true;
    if (matches(word, 0xffc0e000, loads ? 0x85804000 : 0xe5804000)) {
        const int64_t vectors = a64_signed_bits(word, 21, 16) * 8 + a64_bits(word, 12, 10);
        transfer(instruction, word, sve_bytes, loads, data)->displacement = vectors * sve_bytes;
    } else if (contiguous && form == 2) {
        transfer(instruction, word, bytes, loads, data);
        add_index(instruction, word, 1 << stored);
    } else if (contiguous && form == (loads ? 5 : 7) && !bit(word, 20)) {
        transfer(instruction, word, bytes, loads, data)->displacement = a64_signed_bits(word, 19, 16) * bytes;
    } else {
        instruction->operation = OP_MICROCODED;
        *(loads ? &instruction->writes : &instruction->reads) = data;
    }
}

static void decode_zero_block(uint32_t word, Instruction *instruction) {
    transfer(instruction, word << 5, ZEROED_BLOCK_BYTES, false, 0); /* its address is in the field for data */
    instruction->packed = true;
}

static void decode_block_copy(uint32_t word, Instruction *instruction) {
    instruction->operation = OP_MICROCODED;
    instruction->reads = instruction->writes = a64_general(word, 0) | a64_general(word, 5) | a64_general(word, 16);
}

static const struct {
    uint32_t mask, value;
    void (*decode)(uint32_t word, Instruction *instruction);
} groups[] = {
    {0x3f200c00, 0x38200000, decode_atomic},           {0x3a000000, 0x38000000, decode_one_register},
    {0x3f200c00, 0x19000000, decode_one_register},     {0x3a000000, 0x28000000, decode_pair},
    {0x3b000000, 0x18000000, decode_literal},          {0x3fa00000, 0x08a00000, decode_compare_and_swap},
    {0xbfa00000, 0x08200000, decode_compare_and_swap}, {0x3f000000, 0x08000000, decode_ordered},
    {0xbf000000, 0x0c000000, decode_structures},       {0xbf000000, 0x0d000000, decode_lanes},
    {0xffffffe0, 0xd50b7420, decode_zero_block},       {0x3b200c00, 0x19000400, decode_block_copy},
};

bool a64_decode_memory(uint32_t word, unsigned sve_bytes, Instruction *instruction) {
    if (matches(word, 0x9e000000, 0x84000000)) {
        decode_scalable(word, sve_bytes, instruction);
        return true;
    }
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        if (!matches(word, groups[i].mask, groups[i].value)) continue;
        groups[i].decode(word, instruction);
        return true;
    }
    return false;
}

uint64_t a64_address(const MemoryAccess *access, const uint64_t *general, uint64_t pc) {
    uint64_t index = access->index == NO_REGISTER ? 0 : general[access->index];
    if (access->scale & A64_UNSIGNED_INDEX) index = (uint32_t)index;
    if (access->scale & A64_SIGNED_INDEX) index = (int32_t)index;
    const uint64_t address =
        (access->from_pc ? pc : general[access->base]) + access->displacement + index * (access->scale & SCALE_FACTOR);
    return address << 8 >> 8; /* the top byte is a tag, which the CPU ignores */
}
