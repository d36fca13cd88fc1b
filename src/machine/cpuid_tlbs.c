/* TLBs, which CPUID tells in three ways: Intel's old descriptor bytes, Intel's leaf 0x18, and AMD's extended leaves. */
#include "machine/cpuid.h"

#include <string.h>

enum { FULL = -2 }; /* as many ways as entries */

typedef struct {
    uint8_t code;
    int level;
    const char *holds, *pages;
    int entries, ways;
} Descriptor;

/* Intel SDM volume 2A, "Encoding of CPUID Leaf 2 Descriptors". A byte may stand for two arrays. */
static const Descriptor descriptors[] = {
    {0x01, 1, "instruction", "4K", 32, 4},
    {0x02, 1, "instruction", "4M", 2, FULL},
    {0x03, 1, "data", "4K", 64, 4},
    {0x04, 1, "data", "4M", 8, 4},
    {0x05, 2, "data", "4M", 32, 4},
    {0x0b, 1, "instruction", "4M", 4, 4},
    {0x4f, 1, "instruction", "4K", 32, UNKNOWN},
    {0x50, 1, "instruction", "4K/2M/4M", 64, UNKNOWN},
    {0x51, 1, "instruction", "4K/2M/4M", 128, UNKNOWN},
    {0x52, 1, "instruction", "4K/2M/4M", 256, UNKNOWN},
    {0x55, 1, "instruction", "2M/4M", 7, FULL},
    {0x56, 1, "data", "4M", 16, 4},
    {0x57, 1, "data", "4K", 16, 4},
    {0x59, 1, "data", "4K", 16, FULL},
    {0x5a, 1, "data", "2M/4M", 32, 4},
    {0x5b, 1, "data", "4K/4M", 64, UNKNOWN},
    {0x5c, 1, "data", "4K/4M", 128, UNKNOWN},
    {0x5d, 1, "data", "4K/4M", 256, UNKNOWN},
    {0x61, 1, "instruction", "4K", 48, FULL},
    {0x63, 1, "data", "2M/4M", 32, 4},
    {0x63, 1, "data", "1G", 4, 4},
    {0x64, 2, "data", "4K", 512, 4},
    {0x6a, 1, "data", "4K", 64, 8},
    {0x6b, 2, "data", "4K", 256, 8},
    {0x6c, 2, "data", "2M/4M", 128, 8},
    {0x6d, 2, "data", "1G", 16, FULL},
    {0x76, 1, "instruction", "2M/4M", 8, FULL},
    {0xa0, 1, "data", "4K", 32, FULL},
    {0xb0, 1, "instruction", "4K", 128, 4},
    {0xb1, 1, "instruction", "2M", 8, 4},
    {0xb2, 1, "instruction", "4K", 64, 4},
    {0xb3, 1, "data", "4K", 128, 4},
    {0xb4, 2, "data", "4K", 256, 4},
    {0xb5, 1, "instruction", "4K", 64, 8},
    {0xb6, 1, "instruction", "4K", 128, 8},
    {0xba, 2, "data", "4K", 64, 4},
    {0xc0, 1, "data", "4K/4M", 8, 4},
    {0xc1, 2, "unified", "4K/2M", 1024, 8},
    {0xc2, 1, "data", "4K/2M", 16, 4},
    {0xc3, 2, "unified", "4K/2M", 1536, 6},
    {0xc3, 2, "unified", "1G", 16, 4},
    {0xc4, 1, "data", "2M/4M", 32, 4},
    {0xca, 2, "unified", "4K", 512, 4},
};

static void add_tlb(GPtrArray *tlbs, int level, const char *holds, const char *pages, int64_t entries, int64_t ways) {
    if (entries <= 0) return;
    Tlb *tlb = schema_append(tlbs, &tlb_schema);
    *tlb = (Tlb){.level = level,
                 .holds = g_strdup(holds),
                 .pages = g_strdup(pages),
                 .entries = entries,
                 .ways = ways == FULL ? entries : ways};
}

static void decode_descriptors(const CpuidCpu *cpu, GPtrArray *tlbs) {
    const CpuidRegisters leaf = cpuid_leaf(cpu, 2, 0);
    const uint32_t words[] = {leaf.eax & ~0xffU, leaf.ebx, leaf.ecx, leaf.edx}; /* AL is a count */
    bool present[256] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        for (int shift = 0; shift < 32 && !(words[i] >> 31); shift += 8) present[words[i] >> shift & 0xff] = true;
    for (const Descriptor *d = descriptors; d < descriptors + G_N_ELEMENTS(descriptors); d++)
        if (present[d->code]) add_tlb(tlbs, d->level, d->holds, d->pages, d->entries, d->ways);
}

static void decode_translation_leaf(const CpuidCpu *cpu, GPtrArray *tlbs) {
    static const char *const types[] = {NULL, "data", "instruction", "unified", "load", "store"};
    static const char *const sizes[] = {"4K", "2M", "4M", "1G"};
    for (uint32_t subleaf = 0; subleaf <= MIN(cpuid_leaf(cpu, 0x18, 0).eax, 63); subleaf++) {
        const CpuidRegisters leaf = cpuid_leaf(cpu, 0x18, subleaf);
        const uint32_t type = cpuid_bits(leaf.edx, 4, 0);
        if (type == 0 || type >= G_N_ELEMENTS(types)) continue;
        g_autoptr(GString) pages = g_string_new(NULL);
        for (size_t bit = 0; bit < G_N_ELEMENTS(sizes); bit++)
            if (leaf.ebx >> bit & 1) g_string_append_printf(pages, "%s%s", pages->len ? "/" : "", sizes[bit]);
        const int64_t ways = cpuid_bits(leaf.ebx, 31, 16);
        add_tlb(tlbs, cpuid_bits(leaf.edx, 7, 5), types[type], pages->str, ways * leaf.ecx, ways);
    }
}

/* A byte each for the entries and the ways, instructions in the low half and data in the high. */
static void decode_amd_plain(uint32_t word, const char *pages, GPtrArray *tlbs) {
    for (int shift = 16; shift >= 0; shift -= 16) {
        const int ways = cpuid_bits(word, shift + 15, shift + 8);
        add_tlb(tlbs, 1, shift ? "data" : "instruction", pages, cpuid_bits(word, shift + 7, shift),
                ways == 0xff ? FULL : ways ?: UNKNOWN);
    }
}

/* Twelve bits of entries, and a code for the least number of ways. */
static void decode_amd_coded(uint32_t word, int level, const char *pages, int scale, GPtrArray *tlbs) {
    static const int ways[16] = {UNKNOWN, 1, 2, 3, 4, 6, 8, UNKNOWN, 16, UNKNOWN, 32, 48, 64, 96, 128, FULL};
    for (int shift = 16; shift >= 0; shift -= 16)
        add_tlb(tlbs, level, shift ? "data" : "instruction", pages, scale * cpuid_bits(word, shift + 11, shift),
                ways[cpuid_bits(word, shift + 15, shift + 12)]);
}

/* Intel CPUs answer these with zeroes. */
static void decode_amd(const CpuidCpu *cpu, GPtrArray *tlbs) {
    const CpuidRegisters first = cpuid_leaf(cpu, 0x80000005, 0), second = cpuid_leaf(cpu, 0x80000006, 0);
    const CpuidRegisters gigantic = cpuid_leaf(cpu, 0x80000019, 0);
    /* Zen 5's 4,096 entries overflow the field, so it counts in 32s. A hypervisor may hide the bit that says so, but no
     * second level is less than twice the first. */
    const bool too_few = cpuid_bits(second.ebx, 27, 16) < 2 * cpuid_bits(first.ebx, 23, 16);
    const int scale = too_few || cpuid_bits(cpuid_leaf(cpu, 0x80000021, 0).eax, 14, 14) ? 32 : 1;
    decode_amd_plain(first.ebx, "4K", tlbs);
    decode_amd_plain(first.eax, "2M", tlbs);
    decode_amd_coded(gigantic.eax, 1, "1G", 1, tlbs);
    decode_amd_coded(second.ebx, 2, "4K", scale, tlbs);
    decode_amd_coded(second.eax, 2, "2M", scale, tlbs);
    decode_amd_coded(gigantic.ebx, 2, "1G", scale, tlbs);
}

static int by_level(const void *a, const void *b) {
    return (int)((*(Tlb *const *)a)->level - (*(Tlb *const *)b)->level);
}

void cpuid_describe_tlbs(const CpuidCpu *cpu, const char *core_kind, Machine *machine) {
    GPtrArray *tlbs = g_ptr_array_new();
    decode_translation_leaf(cpu, tlbs);
    if (!tlbs->len) decode_descriptors(cpu, tlbs);
    if (!tlbs->len) decode_amd(cpu, tlbs);
    g_ptr_array_sort(tlbs, by_level);
    int64_t second_level = 0;
    FOR_EACH (Tlb, tlb, tlbs) {
        tlb->core_kind = g_strdup(core_kind);
        if (tlb->level == 2 && strstr(tlb->pages, "4K") && !g_str_equal(tlb->holds, "instruction"))
            second_level += tlb->entries;
    }
    if (second_level && machine->stlb_entries == UNKNOWN) machine->stlb_entries = second_level;
    g_ptr_array_extend_and_steal(machine->tlbs, tlbs);
}
