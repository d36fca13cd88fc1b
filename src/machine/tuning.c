#include "machine/tuning.h"

#include "linux/sysroot.h"
#include "machine/cgroup.h"
#include "machine/paths.h"
#include "machine/settings.h"

#include <string.h>

void change_skip(Change *change, const char *reason) {
    if (change->state != CHANGE_PLANNED) return;
    change->state = CHANGE_SKIPPED;
    change->reason = g_strdup(reason);
}

static Change *add_change(GPtrArray *changes, const char *setting, const char *before, const char *after) {
    Change *change = schema_append(changes, &change_schema);
    change->setting = g_strdup(setting);
    change->before = g_strdup(before);
    change->after = g_strdup(after);
    return change;
}

/* What cannot be read could not be put back, so it is left alone. */
static Change *plan_write(GPtrArray *changes, const char *setting, const char *path, const char *after) {
    g_autofree char *before = path_is_inside(path) ? sysroot_read("%s", path) : NULL;
    if (!before || !*before || !g_utf8_validate(before, -1, NULL) || g_str_equal(before, after)) return NULL;
    Change *change = add_change(changes, setting, before, after);
    change->path = g_strdup(path);
    return change;
}

static void plan_rule(GPtrArray *changes, const SettingRule *rule, const char *want, const Cpus *online) {
    g_autofree char *target = setting_target(want);
    FOR_EACH (const SettingFiles, files, rule->files) {
        g_autofree char *raw = setting_raw_of(files, target);
        g_autoptr(GPtrArray) paths = paths_matching(files->pattern, online);
        FOR_EACH (const char, path, paths) {
            g_autofree char *value = settings_read_file(files, path);
            if (value && !setting_satisfies(value, want)) plan_write(changes, rule->name, path, raw);
        }
        if (paths->len) return;
    }
}

/* The shallowest state that halts is switched on first, and is never switched off, so no CPU is left only polling. */
static void plan_idle_states(GPtrArray *changes, const Machine *machine, const char *want, const Cpus *online) {
    bool is_shallowest = true;
    FOR_EACH (const IdleState, state, machine->idle_states) {
        if (state == machine_poll_state(machine)) continue;
        g_autofree char *latency = g_strdup_printf("%d", (int)state->exit_latency_us);
        const bool is_too_deep = want && !setting_satisfies(latency, want);
        g_autofree char *pattern = g_strdup_printf(CPU_ROOT "/cpu[0-9]*/cpuidle/state%u/disable", state_index);
        g_autoptr(GPtrArray) paths = paths_matching(pattern, online);
        if (is_shallowest ? machine_has_smt(machine) : is_too_deep)
            FOR_EACH (const char, path, paths) plan_write(changes, "wake-up-latency", path, is_shallowest ? "0" : "1");
        is_shallowest = false;
    }
}

static void plan_mask(GPtrArray *changes, const char *setting, const char *pattern, const Cpus *quiet,
                      const Cpus *others) {
    g_autoptr(GPtrArray) paths = paths_matching(pattern, NULL);
    FOR_EACH (const char, path, paths) {
        g_autofree char *before = sysroot_read("%s", path);
        g_autoptr(Cpus) targets = cpus_from_mask(before);
        if (!cpus_overlap(targets, quiet)) continue;
        cpus_keep(targets, others);
        g_autofree char *after = cpus_to_mask(cpus_is_empty(targets) ? others : targets);
        plan_write(changes, setting, path, after);
    }
}

/* Version 1 takes a CPU that goes offline out of every cpuset, and does not give it back. */
static bool has_old_cpusets(void) {
    g_autoptr(GPtrArray) lineage = cgroup_lineage(0, "cpuset");
    g_autofree char *pattern = g_strconcat(lineage->pdata[lineage->len - 1], "/*/tasks", NULL);
    g_autoptr(GPtrArray) groups = paths_matching(pattern, NULL);
    return groups->len > 0;
}

static void plan_siblings(GPtrArray *changes, const Cpus *siblings) {
    const bool lasting = has_old_cpusets();
    for (EACH_CPU(cpu, siblings)) {
        g_autofree char *path = g_strdup_printf(CPU_ROOT "/cpu%d/online", cpu);
        Change *change = plan_write(changes, TUNING_SIBLINGS, path, "0");
        if (change && lasting) change_skip(change, "version 1 cpusets would lose the CPU for good");
    }
}

/* Siblings go offline last and so come back first, while their own settings' files are gone in between. */
static void plan_isolation(GPtrArray *changes, const Cpus *chosen, const Cpus *online) {
    g_autoptr(Cpus) cores = cpus_with_siblings(chosen);
    g_autoptr(Cpus) others = cpus_without(online, cores);
    if (!cpus_is_empty(others)) {
        plan_mask(changes, "default-irq-affinity", "/proc/irq/default_smp_affinity", cores, others);
        plan_mask(changes, TUNING_INTERRUPTS, "/proc/irq/[0-9]*/smp_affinity", cores, others);
        plan_mask(changes, "workqueue-cpus", "/sys/devices/virtual/workqueue/cpumask", cores, others);
    }
    cpus_remove_all(cores, chosen);
    plan_siblings(changes, cores);
}

/* The isolated CPUs if there are any; otherwise one thread of each allowed core of the fastest kind, leaving the
 * machine's first core to the kernel. */
static Cpus *choose_cpus(const Machine *machine, const Cpus *online) {
    g_autoptr(Cpus) isolated = cpus_from_list(machine_setting(machine, "isolated-cpus"));
    cpus_keep(isolated, online);
    Cpus *chosen = cpus_is_empty(isolated) ? cpus_from_list(machine->allowed_cpus) : cpus_copy(isolated);
    g_autoptr(Cpus) fastest = cpus_of_fastest_kind(machine);
    cpus_prefer(chosen, fastest);
    g_autoptr(Cpus) first_core = cpus_grouped_with(cpus_first(online), "thread_siblings");
    g_autoptr(Cpus) others = cpus_without(online, first_core);
    cpus_prefer(chosen, others);
    for (EACH_CPU(cpu, chosen)) {
        g_autoptr(Cpus) core = cpus_grouped_with(cpu, "thread_siblings");
        cpus_remove_all(chosen, core);
        cpus_add(chosen, cpu);
    }
    return chosen;
}

GPtrArray *tuning_plan(const Machine *machine, Goal goal, const char *cpus, GError **error) {
    g_autoptr(Cpus) online = cpus_online();
    g_autoptr(Cpus) chosen = cpus ? cpus_parse(cpus, online, error) : choose_cpus(machine, online);
    if (!chosen) return g_prefix_error(error, "--cpus: "), NULL;
    GPtrArray *changes = g_ptr_array_new_with_free_func(change_schema.destroy);
    FOR_EACH (const SettingRule, rule, setting_rules())
        if (rule->tune && rule->wants[goal]) plan_rule(changes, rule, rule->wants[goal], online);
    plan_idle_states(changes, machine, setting_rule("wake-up-latency")->wants[goal], online);
    if (goal != GOAL_THROUGHPUT) plan_isolation(changes, chosen, online);
    g_autofree char *list = cpus_to_list(chosen);
    if ((cpus || goal != GOAL_THROUGHPUT) && machine->allowed_cpus && !g_str_equal(list, machine->allowed_cpus))
        add_change(changes, "affinity", machine->allowed_cpus, list);
    return changes;
}
