#include "linux/cpu_set.h"

#include "linux/sysroot.h"

#include <sched.h>
#include <string.h>

enum { WORD_BITS = 64, WORDS = MAX_CPUS / WORD_BITS, MASK_GROUP_BITS = 32 };

static bool is_cpu(int cpu) {
    return cpu >= 0 && cpu < MAX_CPUS;
}

static uint64_t bit_of(int cpu) {
    return UINT64_C(1) << cpu % WORD_BITS;
}

Cpus *cpus_new(void) {
    return g_new0(Cpus, 1);
}

Cpus *cpus_only(int cpu) {
    Cpus *cpus = cpus_new();
    cpus_add(cpus, cpu);
    return cpus;
}

Cpus *cpus_copy(const Cpus *cpus) {
    return g_memdup2(cpus, sizeof *cpus);
}

Cpus *cpus_without(const Cpus *cpus, const Cpus *others) {
    Cpus *rest = cpus_copy(cpus);
    cpus_remove_all(rest, others);
    return rest;
}

/* A bare container may have /proc and no /sys. */
static void add_those_with_times(Cpus *online) {
    g_autofree char *times = sysroot_read("/proc/stat");
    for (const char *line = times; line && (line = strstr(line, "\ncpu")); line++)
        cpus_add(online, (int)g_ascii_strtoll(line + strlen("\ncpu"), NULL, 10));
}

Cpus *cpus_online(void) {
    g_autofree char *list = sysroot_read(CPU_ROOT "/online");
    Cpus *online = cpus_from_list(list);
    if (!cpus_is_empty(online)) return online;
    g_autoptr(GPtrArray) names = sysroot_list(CPU_ROOT);
    FOR_EACH (const char, name, names) {
        guint64 cpu;
        if (g_str_has_prefix(name, "cpu") &&
            g_ascii_string_to_unsigned(name + strlen("cpu"), 10, 0, MAX_CPUS, &cpu, NULL) &&
            sysroot_read_integer(1, CPU_ROOT "/%s/online", name))
            cpus_add(online, cpu);
    }
    if (cpus_is_empty(online) && sysroot_is_host()) add_those_with_times(online);
    return online;
}

void cpus_add(Cpus *cpus, int cpu) {
    if (is_cpu(cpu)) cpus->words[cpu / WORD_BITS] |= bit_of(cpu);
}

void cpus_add_range(Cpus *cpus, int first, int last) {
    for (int cpu = first; cpu <= last && is_cpu(cpu); cpu++) cpus_add(cpus, cpu);
}

void cpus_remove(Cpus *cpus, int cpu) {
    if (is_cpu(cpu)) cpus->words[cpu / WORD_BITS] &= ~bit_of(cpu);
}

void cpus_add_all(Cpus *cpus, const Cpus *others) {
    for (int i = 0; i < WORDS; i++) cpus->words[i] |= others->words[i];
}

void cpus_remove_all(Cpus *cpus, const Cpus *others) {
    for (int i = 0; i < WORDS; i++) cpus->words[i] &= ~others->words[i];
}

void cpus_keep(Cpus *cpus, const Cpus *others) {
    for (int i = 0; i < WORDS; i++) cpus->words[i] &= others->words[i];
}

bool cpus_has(const Cpus *cpus, int cpu) {
    return is_cpu(cpu) && cpus->words[cpu / WORD_BITS] & bit_of(cpu);
}

bool cpus_is_empty(const Cpus *cpus) {
    return cpus_first(cpus) < 0;
}

bool cpus_equal(const Cpus *a, const Cpus *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

bool cpus_overlap(const Cpus *a, const Cpus *b) {
    Cpus both = *a;
    cpus_keep(&both, b);
    return !cpus_is_empty(&both);
}

bool cpus_within(const Cpus *part, const Cpus *whole) {
    Cpus outside = *part;
    cpus_remove_all(&outside, whole);
    return cpus_is_empty(&outside);
}

int cpus_count(const Cpus *cpus) {
    int count = 0;
    for (int i = 0; i < WORDS; i++)
        if (cpus->words[i]) count += __builtin_popcountll(cpus->words[i]);
    return count;
}

int cpus_first(const Cpus *cpus) {
    return cpus_next(cpus, -1);
}

int cpus_next(const Cpus *cpus, int after) {
    for (int cpu = after + 1; is_cpu(cpu); cpu += WORD_BITS - cpu % WORD_BITS) {
        const uint64_t from_here = cpus->words[cpu / WORD_BITS] >> cpu % WORD_BITS;
        if (from_here) return cpu + __builtin_ctzll(from_here);
    }
    return -1;
}

int cpus_last(const Cpus *cpus) {
    for (int i = WORDS - 1; i >= 0; i--)
        if (cpus->words[i]) return (i + 1) * WORD_BITS - 1 - __builtin_clzll(cpus->words[i]);
    return -1;
}

Cpus *cpus_from_list(const char *text) {
    Cpus *cpus = cpus_new();
    for (char *at = (char *)text; at && g_ascii_isdigit(*at); at += *at == ',') {
        const guint64 first = g_ascii_strtoull(at, &at, 10);
        const guint64 last = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : first;
        if (first <= last && last < MAX_CPUS) cpus_add_range(cpus, first, (int)last);
    }
    return cpus;
}

Cpus *cpus_from_mask(const char *text) {
    Cpus *cpus = cpus_new();
    if (!text || text[strspn(text, "0123456789abcdefABCDEF,")]) return cpus;
    int cpu = 0;
    for (size_t i = strlen(text); i-- > 0 && cpu < MAX_CPUS;)
        for (int bit = 0; bit < 4 && text[i] != ','; bit++, cpu++)
            if (g_ascii_xdigit_value(text[i]) >> bit & 1) cpus_add(cpus, cpu);
    return cpus;
}

char *cpus_to_list(const Cpus *cpus) {
    GString *list = g_string_new(NULL);
    for (EACH_CPU(cpu, cpus))
        if (!cpus_has(cpus, cpu - 1))
            g_string_append_printf(list, list->len ? ",%d" : "%d", cpu);
        else if (!cpus_has(cpus, cpu + 1))
            g_string_append_printf(list, "-%d", cpu);
    return g_string_free(list, false);
}

char *cpus_to_mask(const Cpus *cpus) {
    GString *mask = g_string_new(NULL);
    for (int group = MAX(cpus_last(cpus), 0) / MASK_GROUP_BITS; group >= 0; group--)
        g_string_append_printf(mask, mask->len ? ",%08x" : "%x",
                               (uint32_t)(cpus->words[group / 2] >> group % 2 * MASK_GROUP_BITS));
    return g_string_free(mask, false);
}

bool affinity_get(pid_t thread, Cpus *cpus) {
    return sched_getaffinity(thread, sizeof *cpus, (cpu_set_t *)cpus) == 0;
}

bool affinity_set(pid_t thread, const Cpus *cpus) {
    return sched_setaffinity(thread, sizeof *cpus, (const cpu_set_t *)cpus) == 0;
}
