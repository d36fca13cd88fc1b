/* Getting CPUID's answers; cpuid_decode.c and cpuid_tlbs.c say what they mean. */
#include "machine/cpuid.h"

#include "linux/files.h"
#include "machine/cpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SUBLEAVES = 32, MAX_ANSWERS = 1024 };

typedef struct {
    uint32_t leaf, subleaf;
    CpuidRegisters registers;
} Answer;

static void cpu_destroy(void *cpu) {
    g_array_unref(((CpuidCpu *)cpu)->answers);
    g_free(cpu);
}

static CpuidCpu *add_cpu(GPtrArray *dump, int number) {
    CpuidCpu *cpu = g_new(CpuidCpu, 1);
    *cpu = (CpuidCpu){number, g_array_new(false, false, sizeof(Answer))};
    g_ptr_array_add(dump, cpu);
    return cpu;
}

static CpuidRegisters recorded(const CpuidCpu *cpu, uint32_t leaf, uint32_t subleaf) {
    for (guint i = 0; i < cpu->answers->len; i++) {
        const Answer *answer = &g_array_index(cpu->answers, Answer, i);
        if (answer->leaf == leaf && answer->subleaf == subleaf) return answer->registers;
    }
    return (CpuidRegisters){0};
}

/* The first leaf of each range gives the range's last. Past it, Intel CPUs repeat another leaf's answer. */
static bool has_leaf(const CpuidCpu *cpu, uint32_t leaf) {
    const uint32_t first = leaf & 0xffff0000;
    return leaf == first || leaf <= recorded(cpu, first, 0).eax;
}

CpuidRegisters cpuid_leaf(const CpuidCpu *cpu, uint32_t leaf, uint32_t subleaf) {
    return has_leaf(cpu, leaf) ? recorded(cpu, leaf, subleaf) : (CpuidRegisters){0};
}

static bool has_next_subleaf(const CpuidCpu *cpu, const Answer *last) {
    if (last->leaf == 4 || last->leaf == 0x8000001d) return cpuid_bits(last->registers.eax, 4, 0) != 0;
    return (last->leaf == 7 || last->leaf == 0x18) && last->subleaf < recorded(cpu, last->leaf, 0).eax;
}

/* Only the leaves that are decoded: each costs a trip to the hypervisor, and leaf 3 is a serial number. */
static void ask_this_cpu(void *context) {
    static const uint32_t leaves[] = {
        0,          1,          2,          4,          7,          0xa,        0x15,       0x16,       0x18,      0x1a,
        0x40000000, 0x80000000, 0x80000001, 0x80000005, 0x80000006, 0x80000019, 0x8000001d, 0x80000021, 0x80000022};
    CpuidCpu *cpu = context;
    for (size_t i = 0; i < G_N_ELEMENTS(leaves); i++)
        for (Answer answer = {leaves[i]}; has_leaf(cpu, answer.leaf) && answer.subleaf < MAX_SUBLEAVES;
             answer.subleaf++) {
            if (!identify_cpuid(answer.leaf, answer.subleaf, &answer.registers)) return;
            g_array_append_val(cpu->answers, answer);
            if (!has_next_subleaf(cpu, &answer)) break;
        }
}

static void drop_silent_cpus(GPtrArray *dump) {
    for (guint i = dump->len; i-- > 0;)
        if (!cpuid_leaf(dump->pdata[i], 1, 0).eax) g_ptr_array_remove_index(dump, i);
}

GPtrArray *cpuid_ask(const Machine *machine) {
    GPtrArray *dump = g_ptr_array_new_with_free_func(cpu_destroy);
    FOR_EACH (const CoreKind, kind, machine->core_kinds) {
        const int first = atoi(kind->cpus);
        cpus_call_on(first, ask_this_cpu, add_cpu(dump, first));
    }
    drop_silent_cpus(dump);
    if (!dump->len) ask_this_cpu(add_cpu(dump, -1));
    drop_silent_cpus(dump);
    return dump;
}

static void parse_line(GPtrArray *dump, char *line) {
    for (char *at = line; *at; at++) *at = g_ascii_tolower(*at);
    line += strspn(line, " \t>"); /* indented, or quoted in a mail */
    if (*line != 'c' && *line != '0') return;
    Answer answer;
    CpuidRegisters *r = &answer.registers;
    int number = -1;
    if (g_str_has_prefix(line, "cpu:") || sscanf(line, "cpu %4d:", &number) == 1) {
        if (dump->len < MAX_CPUS) add_cpu(dump, number >= 0 && number < MAX_CPUS ? number : -1);
    } else if (sscanf(line, "%x %x: eax=%x ebx=%x ecx=%x edx=%x", &answer.leaf, &answer.subleaf, &r->eax, &r->ebx,
                      &r->ecx, &r->edx) == 6) {
        CpuidCpu *cpu = dump->len ? dump->pdata[dump->len - 1] : add_cpu(dump, -1);
        if (cpu->answers->len < MAX_ANSWERS) g_array_append_val(cpu->answers, answer);
    }
}

GPtrArray *cpuid_read(const char *path, GError **error) {
    g_autoptr(GString) text = file_read_document(path, error);
    if (!text) return NULL;
    g_autoptr(GPtrArray) dump = g_ptr_array_new_with_free_func(cpu_destroy);
    for (char *rest = text->str; rest;) parse_line(dump, strsep(&rest, "\r\n"));
    drop_silent_cpus(dump);
    if (dump->len) return g_steal_pointer(&dump);
    fail(error, "%s holds no raw CPUID leaves; make it with `cpuid -r`", file_label(path));
    return NULL;
}

char *cpuid_to_text(const GPtrArray *dump) {
    GString *text = g_string_new(NULL);
    FOR_EACH (const CpuidCpu, cpu, dump) {
        g_string_append_printf(text, cpu->number < 0 ? "CPU:\n" : "CPU %d:\n", cpu->number);
        for (guint i = 0; i < cpu->answers->len; i++) {
            const Answer *a = &g_array_index(cpu->answers, Answer, i);
            g_string_append_printf(text, "   0x%08x 0x%02x: eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x\n", a->leaf,
                                   a->subleaf, a->registers.eax, a->registers.ebx, a->registers.ecx, a->registers.edx);
        }
    }
    return g_string_free(text, false);
}
