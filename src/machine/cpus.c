#include "machine/cpus.h"

#include "linux/sysroot.h"
#include "machine/text.h"

#include <pthread.h>

Cpus *cpus_parse(const char *list, const Cpus *online, GError **error) {
    g_autoptr(GRegex) spaces = g_regex_new("\\s*([,-])\\s*|^\\s+|\\s+$", G_REGEX_RAW, 0, NULL);
    g_autofree char *tight = g_regex_replace(spaces, list, -1, 0, "\\1", 0, NULL);
    g_auto(GStrv) ranges = g_strsplit(tight, ",", -1);
    bool valid = *ranges;
    for (char **range = ranges; *range && valid; range++) {
        g_autoptr(Cpus) part = cpus_from_list(*range);
        valid = g_regex_match_simple("^\\d+(-\\d+)?$", *range, G_REGEX_RAW, 0) && !cpus_is_empty(part) &&
                cpus_within(part, online);
    }
    if (valid) return cpus_from_list(tight);
    g_autofree char *available = cpus_to_list(online);
    fail(error, "'%s' is not a list such as 2-5,8 of the online CPUs, which are %s", list, available);
    return NULL;
}

char *process_directory(pid_t process) {
    return process > 0 && sysroot_is_host() ? g_strdup_printf("/proc/%d", process) : g_strdup("/proc/self");
}

Cpus *cpus_allowed(pid_t process, const Cpus *online) {
    g_autofree char *directory = process_directory(process);
    g_autofree char *status = sysroot_read("%s/status", directory);
    g_autofree char *list = keyed_text(status, "Cpus_allowed_list");
    Cpus *allowed = cpus_from_list(list);
    cpus_keep(allowed, online);
    if (cpus_is_empty(allowed)) *allowed = *online;
    return allowed;
}

Cpus *cpus_grouped_with(int cpu, const char *group) {
    g_autofree char *list = sysroot_read(CPU_ROOT "/cpu%d/topology/%s_list", cpu, group);
    if (list && *list) return cpus_from_list(list);
    g_autofree char *mask = sysroot_read(CPU_ROOT "/cpu%d/topology/%s", cpu, group);
    return cpus_from_mask(mask);
}

Cpus *cpus_with_siblings(const Cpus *cpus) {
    Cpus *all = cpus_new();
    for (EACH_CPU(cpu, cpus)) {
        if (cpus_has(all, cpu)) continue;
        g_autoptr(Cpus) core = cpus_grouped_with(cpu, "thread_siblings");
        cpus_add_all(all, core);
        cpus_add(all, cpu);
    }
    return all;
}

Cpus *cpus_of_fastest_kind(const Machine *machine) {
    const CoreKind *kind = machine_fastest_kind(machine);
    return cpus_from_list(kind ? kind->cpus : NULL);
}

void cpus_prefer(Cpus *cpus, const Cpus *wanted) {
    if (cpus_overlap(cpus, wanted)) cpus_keep(cpus, wanted);
}

typedef struct {
    int cpu;
    void (*function)(void *);
    void *context;
    bool done;
} Errand;

static void *run_errand(void *argument) {
    Errand *errand = argument;
    g_autoptr(Cpus) only = cpus_only(errand->cpu);
    errand->done = affinity_set(0, only);
    if (errand->done) errand->function(errand->context);
    return NULL;
}

bool cpus_call_on(int cpu, void (*function)(void *), void *context) {
    Errand errand = {cpu, function, context};
    pthread_t thread;
    if (cpu >= 0 && pthread_create(&thread, NULL, run_errand, &errand) == 0) pthread_join(thread, NULL);
    return errand.done;
}
