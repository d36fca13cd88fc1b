/* What the CPU that runs this thread says of itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} CpuidRegisters;

/* False on an architecture with no CPUID instruction. */
bool identify_cpuid(uint32_t leaf, uint32_t subleaf, CpuidRegisters *registers);

/* The rate of the constant timer: the TSC, or Arm's generic timer. May take a millisecond. */
double identify_timer_hz(void);
