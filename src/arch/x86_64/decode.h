/* Zydis's view of an instruction, for the code that needs more than arch/instruction.h keeps. */
#pragma once

#include "arch/instruction.h"

#include <Zydis/Zydis.h>

typedef struct {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

bool decode_fully(const uint8_t *code, size_t available, Decoded *decoded, Instruction *instruction);

Operation classify(const Decoded *decoded);

/* The DWARF number of the register with this number in the instruction encoding. */
int register_from_encoding(int number);
