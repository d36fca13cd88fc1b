#include "machine/idle.h"

#include "linux/sysroot.h"

#define STATE_FILE CPU_ROOT "/cpu%d/cpuidle/state%u/"

enum { MAX_STATES = 10 }; /* the kernel's CPUIDLE_STATE_MAX */

double idle_time_s(const Cpus *cpus, guint state) {
    double total = NAN;
    for (EACH_CPU(cpu, cpus)) {
        const int64_t us = sysroot_read_integer(UNKNOWN, STATE_FILE "time", cpu, state);
        if (us >= 0) total = fmax(total, 0) + us * 1e-6;
    }
    return total;
}

static Cpus *cpus_with_state_enabled(const Cpus *cpus, guint state) {
    Cpus *enabled = cpus_new();
    for (EACH_CPU(cpu, cpus))
        if (sysroot_read_integer(0, STATE_FILE "disable", cpu, state) == 0) cpus_add(enabled, cpu);
    return enabled;
}

void idle_read(Machine *machine, const Cpus *cpus) {
    const int first = cpus_first(cpus);
    g_autoptr(Cpus) sleepless = cpus_copy(cpus);
    for (guint index = 0; index < MAX_STATES; index++) {
        char *name = sysroot_read(STATE_FILE "name", first, index);
        if (!name) break;
        IdleState *state = schema_append(machine->idle_states, &idle_state_schema);
        g_autoptr(Cpus) enabled = cpus_with_state_enabled(cpus, index);
        state->name = name;
        state->exit_latency_us = sysroot_read_integer(UNKNOWN, STATE_FILE "latency", first, index);
        state->disabled = cpus_is_empty(enabled);
        state->since_boot_s = idle_time_s(cpus, index);
        if (state != machine_poll_state(machine)) cpus_remove_all(sleepless, enabled);
    }
    if (machine_poll_state(machine) && !cpus_is_empty(sleepless)) machine->poll_only_cpus = cpus_to_list(sleepless);
}
