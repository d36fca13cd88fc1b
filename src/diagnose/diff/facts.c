#include "diagnose/diff/facts.h"

#include "base/units.h"
#include "diagnose/diff/gap.h"
#include "model/setting_rules.h"

#include <string.h>

#define HARDWARE (ASPECT(CPI) | ASPECT(CLOCK))
#define SCHEDULING (ASPECT(WAITING) | ASPECT(PARALLELISM))

static void fact_destroy(void *item) {
    Fact *fact = item;
    g_free(fact->name);
    g_free(fact->value);
    g_free(fact);
}

static Fact *add(GPtrArray *facts, const char *name, const char *value, unsigned aspects) {
    static Fact unknown;
    if (!value) return &unknown;
    Fact *fact = g_new(Fact, 1);
    *fact = (Fact){g_strdup(name), g_strdup(value), .aspects = aspects, .seconds = NAN};
    g_ptr_array_add(facts, fact);
    return fact;
}

static void add_number(GPtrArray *facts, const char *name, double value, Formatted (*format)(double),
                       unsigned aspects) {
    if (value > 0) add(facts, name, format(value).text, aspects);
}

static void add_hardware(GPtrArray *facts, const Machine *machine) {
    add(facts, "Architecture", machine->architecture, HARDWARE | ASPECT(WORK));
    add(facts, "CPU", machine->model_name, HARDWARE);
    add_number(facts, "Stepping", machine->stepping, format_count, ASPECT(CPI));
    add(facts, "Microcode", machine->microcode, ASPECT(CPI) | ASPECT(KERNEL));
    add_number(facts, "Highest clock, MHz", machine->max_hz / 1e6, format_count, ASPECT(CLOCK));
    add_number(facts, "Sockets", machine->sockets, format_count, ASPECT(PARALLELISM));
    add_number(facts, "Cores", machine->cores, format_count, SCHEDULING);
    add_number(facts, "Threads", machine->threads, format_count, SCHEDULING | ASPECT(CPI));
    add_number(facts, "NUMA nodes", machine->numa_nodes, format_count, ASPECT(CPI));
    /* Firmware reserves a little more on one host than on its twin. */
    add_number(facts, "Memory, GiB", round(machine->memory_bytes / 0x1p30), format_count,
               ASPECT(WAITING) | ASPECT(KERNEL));
    FOR_EACH (const Cache, cache, machine->caches)
        if (!fact_find(facts, cache->name)) add_number(facts, cache->name, cache->bytes, format_bytes, ASPECT(CPI));
    FOR_EACH (const char, extension, machine->extensions) {
        g_autofree char *name = g_strconcat("Extension ", extension, NULL);
        add(facts, name, "yes", ASPECT(WORK))->otherwise = "no";
    }
}

static void add_software(GPtrArray *facts, const Machine *machine) {
    add(facts, "Hypervisor", machine->hypervisor, ASPECT(CPI) | ASPECT(KERNEL) | ASPECT(WAITING))->otherwise = "none";
    add(facts, "Container", machine->container, SCHEDULING | ASPECT(KERNEL))->otherwise = "none";
    add(facts, "Kernel", machine->kernel, SCHEDULING | ASPECT(KERNEL));
    g_autofree char *libc = machine->libc_build_id
                                ? g_strdup_printf("%s (%.8s)", machine->libc ?: "build", machine->libc_build_id)
                                : g_strdup(machine->libc);
    add(facts, "libc", libc, ASPECT(WORK));
    add_number(facts, "CPUs allowed", machine->allowed_threads, format_count, SCHEDULING);
    add_number(facts, "Memory limit", machine->memory_limit_bytes, format_bytes, ASPECT(WAITING) | ASPECT(KERNEL));
    add(facts, "CPUs that can only poll", machine->poll_only_cpus ?: "none", 0)->idle = true;
}

static unsigned aspects_of(const Setting *setting) {
    static const struct {
        const char *word;
        unsigned aspects;
    } by_word[] = {{"frequency", ASPECT(CLOCK)},
                   {"smt-contention", ASPECT(CPI)},
                   {"tlb-miss", ASPECT(CPI) | ASPECT(KERNEL)},
                   {"page-faults", ASPECT(KERNEL)},
                   {"syscalls", ASPECT(KERNEL)},
                   {"cpu-starved", SCHEDULING},
                   {"vulnerability", ASPECT(KERNEL) | ASPECT(CPI)},
                   {"mitigations", ASPECT(KERNEL) | ASPECT(CPI)},
                   {"wake-up", ASPECT(WAITING)}};
    const SettingRule *rule = setting_rule(setting->name);
    if (g_str_has_prefix(setting->name, "uncore")) return ASPECT(CPI);
    for (size_t i = 0; i < G_N_ELEMENTS(by_word); i++)
        if (strstr(rule && rule->cause ? rule->cause : setting->name, by_word[i].word)) return by_word[i].aspects;
    return 0;
}

static void add_settings(GPtrArray *facts, const Machine *machine) {
    FOR_EACH (const Setting, setting, machine->settings) {
        if (g_str_has_prefix(setting->name, "perf-")) continue;
        g_autofree char *title = setting_title(setting->name);
        const bool absent = setting->verdict == VERDICT_ABSENT;
        Fact *fact = add(facts, title, absent ? "none" : setting->value, aspects_of(setting));
        fact->idle = strstr(setting->name, "latency-limit") || strstr(setting->name, "idle") ||
                     strstr(setting->name, "cstate") || strstr(setting->name, "tuned");
    }
}

/* Threads that run side by side share the elapsed time. */
static void add_builds(GPtrArray *facts, const Run *run) {
    const double overlap = fmin(1, run->elapsed_s / (run->user_s + run->kernel_s));
    FOR_EACH (const ModuleUse, module, run->profile->modules) {
        if (!module->path || !module->build_id) continue;
        g_autofree char *file = g_path_get_basename(module->path), *name = g_strconcat("Build of ", file, NULL);
        g_autofree char *build = g_strndup(module->build_id, 12);
        Fact *fact = fact_find(facts, name);
        if (g_strcmp0(module->build_id, run->machine->libc_build_id) == 0) fact = fact_find(facts, "libc");
        if (!fact) fact = add(facts, name, build, ASPECT(WORK));
        fact->seconds = module->seconds * overlap;
    }
    /* A library in which no sample fell took no time. */
    Fact *libc = fact_find(facts, "libc");
    if (libc && isnan(libc->seconds) && run->profile->modules->len && !fact_find(facts, "Build of libc.so.6"))
        libc->seconds = 0;
}

GPtrArray *facts_of(const Run *run) {
    GPtrArray *facts = g_ptr_array_new_with_free_func(fact_destroy);
    if (!run->machine) return facts;
    add_hardware(facts, run->machine);
    add_software(facts, run->machine);
    add_settings(facts, run->machine);
    if (run->profile) add_builds(facts, run);
    FOR_EACH (const char, assignment, run->environment) {
        g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
        if (parts[0]) add(facts, parts[0], parts[1], 0)->otherwise = "unset";
    }
    return facts;
}

Fact *fact_find(const GPtrArray *facts, const char *name) {
    FOR_EACH (Fact, fact, facts)
        if (g_str_equal(fact->name, name)) return fact;
    return NULL;
}
