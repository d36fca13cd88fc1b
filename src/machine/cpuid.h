/* The answers of x86 CPUs to the CPUID instruction, asked here or read from a dump. Builds on any architecture. */
#pragma once

#include "arch/identify.h"
#include "model/machine.h"

/* One logical CPU's answers. A dump is a GPtrArray of these. */
typedef struct {
    int number; /* or -1 when the dump does not say */
    GArray *answers;
} CpuidCpu;

/* Asks one CPU of each of the machine's kinds of core. Empty on other architectures. */
GPtrArray *cpuid_ask(const Machine *machine);

/* Reads the output of `cpuid -r`. NULL when it holds no CPU's first leaves. */
GPtrArray *cpuid_read(const char *path, GError **error);

/* The dump in that form. The caller frees it. */
char *cpuid_to_text(const GPtrArray *dump);

/* Zeroes for a leaf that the CPU does not have. */
CpuidRegisters cpuid_leaf(const CpuidCpu *cpu, uint32_t leaf, uint32_t subleaf);

static inline uint32_t cpuid_bits(uint32_t value, int high, int low) {
    return value >> low & (UINT32_MAX >> (31 - high + low));
}

/* Adds what the dump knows to a description: the TLBs, which caches are inclusive, and whatever is still unknown of
 * the CPU's identity, topology and caches. */
void cpuid_describe(const GPtrArray *dump, Machine *machine);

/* Adds one CPU's TLBs. */
void cpuid_describe_tlbs(const CpuidCpu *cpu, const char *core_kind, Machine *machine);
