#include "machine/cpus.h"

#include "linux/sysroot.h"
#include "machine/text.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* hwloc's own parser would take "0-" as endless, and allocate for any number. */
Cpus *cpus_from_list(const char *text) {
    Cpus *cpus = hwloc_bitmap_alloc();
    for (char *at = (char *)text; at && g_ascii_isdigit(*at); at += *at == ',') {
        const guint64 first = g_ascii_strtoull(at, &at, 10);
        const guint64 last = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : first;
        if (first <= last && last < MAX_CPUS) hwloc_bitmap_set_range(cpus, first, (int)last);
    }
    return cpus;
}

Cpus *cpus_parse(const char *list, const Cpus *online, GError **error) {
    g_autoptr(GRegex) spaces = g_regex_new("\\s*([,-])\\s*|^\\s+|\\s+$", G_REGEX_RAW, 0, NULL);
    g_autofree char *tight = g_regex_replace(spaces, list, -1, 0, "\\1", 0, NULL);
    g_auto(GStrv) ranges = g_strsplit(tight, ",", -1);
    bool valid = *ranges;
    for (char **range = ranges; *range && valid; range++) {
        g_autoptr(Cpus) part = cpus_from_list(*range);
        valid = g_regex_match_simple("^\\d+(-\\d+)?$", *range, G_REGEX_RAW, 0) && !hwloc_bitmap_iszero(part) &&
                hwloc_bitmap_isincluded(part, online);
    }
    if (valid) return cpus_from_list(tight);
    g_autofree char *available = cpus_to_list(online);
    fail(error, "'%s' is not a list such as 2-5,8 of the online CPUs, which are %s", list, available);
    return NULL;
}

Cpus *cpus_from_mask(const char *text) {
    Cpus *cpus = hwloc_bitmap_alloc();
    if (!text || text[strspn(text, "0123456789abcdefABCDEF,")]) return cpus;
    int cpu = 0;
    for (size_t i = strlen(text); i-- > 0 && cpu < MAX_CPUS;)
        for (int bit = 0; bit < 4 && text[i] != ','; bit++, cpu++)
            if (g_ascii_xdigit_value(text[i]) >> bit & 1) hwloc_bitmap_set(cpus, cpu);
    return cpus;
}

char *cpus_to_list(const Cpus *cpus) {
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, cpus);
    return list;
}

char *cpus_to_mask(const Cpus *cpus) {
    GString *mask = g_string_new(NULL);
    for (int word = MAX(hwloc_bitmap_last(cpus), 0) / 32; word >= 0; word--)
        g_string_append_printf(mask, mask->len ? ",%08x" : "%x",
                               (uint32_t)(hwloc_bitmap_to_ith_ulong(cpus, word / 2) >> word % 2 * 32));
    return g_string_free(mask, false);
}

Cpus *cpus_online(void) {
    g_autofree char *list = sysroot_read(CPU_ROOT "/online");
    Cpus *online = cpus_from_list(list);
    if (!hwloc_bitmap_iszero(online)) return online;
    g_autoptr(GPtrArray) names = sysroot_list(CPU_ROOT);
    FOR_EACH (const char, name, names) {
        const int64_t cpu = number_after(name, "cpu");
        if (cpu >= 0 && cpu < MAX_CPUS && sysroot_read_integer(1, CPU_ROOT "/%s/online", name))
            hwloc_bitmap_set(online, cpu);
    }
    return online;
}

char *process_directory(pid_t process) {
    return process > 0 && sysroot_is_host() ? g_strdup_printf("/proc/%d", process) : g_strdup("/proc/self");
}

Cpus *cpus_allowed(pid_t process, const Cpus *online) {
    g_autofree char *directory = process_directory(process);
    g_autofree char *status = sysroot_read("%s/status", directory);
    g_autofree char *list = text_field(status, "Cpus_allowed_list");
    Cpus *allowed = cpus_from_list(list);
    hwloc_bitmap_and(allowed, allowed, online);
    if (hwloc_bitmap_iszero(allowed)) hwloc_bitmap_copy(allowed, online);
    return allowed;
}

Cpus *cpus_grouped_with(int cpu, const char *group) {
    g_autofree char *list = sysroot_read(CPU_ROOT "/cpu%d/topology/%s_list", cpu, group);
    if (list && *list) return cpus_from_list(list);
    g_autofree char *mask = sysroot_read(CPU_ROOT "/cpu%d/topology/%s", cpu, group);
    return cpus_from_mask(mask);
}

Cpus *cpus_with_siblings(const Cpus *cpus) {
    Cpus *all = hwloc_bitmap_alloc();
    for (EACH_CPU(cpu, cpus)) {
        if (hwloc_bitmap_isset(all, cpu)) continue;
        g_autoptr(Cpus) core = cpus_grouped_with(cpu, "thread_siblings");
        hwloc_bitmap_or(all, all, core);
        hwloc_bitmap_set(all, cpu);
    }
    return all;
}

Cpus *cpus_of_fastest_kind(const Machine *machine) {
    const CoreKind *kind = machine_fastest_kind(machine);
    return cpus_from_list(kind ? kind->cpus : NULL);
}

void cpus_prefer(Cpus *cpus, const Cpus *wanted) {
    if (hwloc_bitmap_intersects(cpus, wanted)) hwloc_bitmap_and(cpus, cpus, wanted);
}

bool cpus_pin_other(pid_t thread, const Cpus *cpus) {
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
    for (EACH_CPU(cpu, cpus)) CPU_SET_S(cpu, sizeof mask, mask);
    return sched_setaffinity(thread, sizeof mask, mask) == 0;
}

bool cpus_pin(const Cpus *cpus) {
    return cpus_pin_other(0, cpus);
}

typedef struct {
    int cpu;
    void (*function)(void *);
    void *context;
    bool done;
} Errand;

static void *run_errand(void *argument) {
    Errand *errand = argument;
    g_autoptr(Cpus) only = hwloc_bitmap_alloc();
    hwloc_bitmap_only(only, errand->cpu);
    errand->done = cpus_pin(only);
    if (errand->done) errand->function(errand->context);
    return NULL;
}

bool cpus_call_on(int cpu, void (*function)(void *), void *context) {
    Errand errand = {cpu, function, context};
    pthread_t thread;
    if (cpu >= 0 && pthread_create(&thread, NULL, run_errand, &errand) == 0) pthread_join(thread, NULL);
    return errand.done;
}
