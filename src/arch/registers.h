/* A thread's integer registers, on any architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_REGISTERS = 32 };

typedef struct {
    uint64_t general[MAX_REGISTERS]; /* by DWARF number */
    uint64_t pc;
    uint64_t flags;
    uint32_t known; /* a bit for each of `general`: a blocked thread shows only its stack pointer */
} Registers;

/* Which register does what, by DWARF number. */
typedef struct {
    int count;
    int stack_pointer;
    int frame_pointer;
    int link;                   /* holds the return address on entry to a function; -1 where the stack does */
    uint64_t code_address_mask; /* clears the signature of a return address */
} RegisterRoles;

extern const RegisterRoles register_roles;

static inline bool register_is_known(const Registers *registers, int number) {
    return number >= 0 && number < register_roles.count && registers->known >> number & 1;
}

static inline void register_set(Registers *registers, int number, uint64_t value) {
    registers->general[number] = value;
    registers->known |= 1U << number;
}

static inline uint64_t registers_stack_pointer(const Registers *registers) {
    return registers->general[register_roles.stack_pointer];
}
