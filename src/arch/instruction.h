/* An instruction, reduced to what decides its cost: what it computes, what it waits for, and what memory it touches. */
#pragma once

#include "arch/registers.h"
#include "model/operation.h"

#include <stdbool.h>
#include <stddef.h>

/* Dependences are sets of slots. The first MAX_REGISTERS are the general registers, by DWARF number. */
enum { FIRST_VECTOR_SLOT = MAX_REGISTERS, FLAGS_SLOT = 63, SLOT_COUNT = 64 };
#define SLOT(number) (UINT64_C(1) << (number))
#define VECTOR_SLOTS (SLOT(FLAGS_SLOT) - SLOT(FIRST_VECTOR_SLOT))

enum { NO_REGISTER = -1, MAX_INSTRUCTION_BYTES = 15, MAX_ACCESSES = 2 };

typedef struct {
    int64_t displacement;
    uint16_t bytes;
    int8_t base, index; /* DWARF numbers, or NO_REGISTER */
    uint8_t scale;
    bool from_pc;     /* the displacement counts from the start of the instruction */
    bool from_thread; /* or from the thread pointer */
    bool loads, stores;
    bool non_temporal; /* a store that goes around the caches */
} MemoryAccess;

typedef struct {
    uint64_t reads, writes; /* slots; `reads` leaves out those that only form an address */
    uint64_t address_reads;
    int64_t target; /* of a direct branch, jump or call, from the start of the instruction */
    MemoryAccess accesses[MAX_ACCESSES];
    Operation operation;
    uint8_t access_count;
    uint8_t length;
    uint8_t condition; /* of a branch, for branch_outcome; 0 when the flags do not decide it */
    bool indirect;     /* a jump or call through a register or memory */
    bool packed;       /* works on several elements at once */
    bool keeps_frame;  /* saves or restores a register on the stack, or moves the stack pointer */
} Instruction;

bool instruction_decode(const uint8_t *code, size_t available, Instruction *instruction);

uint64_t access_address(const MemoryAccess *access, const uint64_t *general, uint64_t pc, uint64_t thread_pointer);

typedef enum { OUTCOME_UNKNOWN, OUTCOME_TAKEN, OUTCOME_NOT_TAKEN } BranchOutcome;

/* Which way a conditional branch goes with these flags. They are 0 in a sample that lacks them. */
BranchOutcome branch_outcome(const Instruction *branch, uint64_t flags);

/* The instruction at this address in assembly language, for the caller to free. `att` chooses AT&T's syntax over
 * Intel's on x86-64. NULL if the disassembler does not know the instruction. */
char *instruction_text(const uint8_t *code, size_t available, uint64_t address, bool att);

/* Whether the code ends with a system call. Its number is set if the instructions before it show it, and else is -1. */
bool code_ends_in_system_call(const uint8_t *code, size_t length, int64_t *number);

/* A string instruction is interrupted in the middle, so its samples are its own. */
static inline bool is_string_operation(const Instruction *instruction) {
    return instruction->operation == OP_MICROCODED && instruction->accesses[0].stores;
}
