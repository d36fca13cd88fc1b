/* Arm's 64-bit instruction set, as far as it decides cost. Nothing here needs an Arm host. */
#pragma once

#include "arch/instruction.h"

enum { A64_CALL_NUMBER = 8, A64_FRAME = 29, A64_LINK = 30, A64_STACK = 31, A64_INSTRUCTION_BYTES = 4 };

/* Clears a pointer's signature. The kernel gives out addresses above 48 bits only to a program that asks. */
#define A64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* In MemoryAccess.scale, beside the factor: the index is the low half of its register. */
enum { A64_UNSIGNED_INDEX = 0x40, A64_SIGNED_INDEX = 0x80 };

/* What is not recognised is OP_FORBIDDEN. A base register that an access steps is left out of `writes`: its new value
 * neither waits for the load nor comes from memory. `sve_bytes` is the length of a scalable vector. */
Instruction a64_decode(uint32_t word, unsigned sve_bytes);

uint64_t a64_address(const MemoryAccess *access, const uint64_t *general, uint64_t pc);

bool a64_is_system_call(uint32_t word);
bool a64_is_load_exclusive(uint32_t word);
bool a64_is_store_exclusive(uint32_t word);

/* For code that ends with a system call: its number, or -1. Only the straight code just before the call is read. */
int64_t a64_call_number(const uint32_t *code, size_t count);

/* For the decoder's parts. */

bool a64_decode_memory(uint32_t word, unsigned sve_bytes, Instruction *instruction);

static inline uint32_t a64_bits(uint32_t word, int high, int low) {
    return word >> low & ((UINT32_C(2) << (high - low)) - 1);
}

static inline int64_t a64_signed_bits(uint32_t word, int high, int low) {
    return (int32_t)(word << (31 - high)) >> (31 - high + low);
}

/* The slot of the register whose number starts at this bit. Number 31 is the zero register in most places. */
static inline uint64_t a64_general_or_stack(uint32_t word, int at) {
    return SLOT(word >> at & 31);
}

static inline uint64_t a64_general(uint32_t word, int at) {
    return a64_general_or_stack(word, at) & ~SLOT(A64_STACK);
}

/* The last two vector registers share a slot. */
static inline uint64_t a64_vector(uint32_t word, int at) {
    const int slot = FIRST_VECTOR_SLOT + (word >> at & 31);
    return SLOT(slot - (slot == FLAGS_SLOT));
}
