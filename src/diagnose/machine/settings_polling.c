/* An idle thread that halts gives its half of the core back to its sibling. One that polls keeps it. Low-latency tuning
 * asks for polling in several ways, each harmless without SMT. */
#include "diagnose/machine/settings.h"

#include <inttypes.h>

#define CPU_GLOB "/sys/devices/system/cpu/cpu[0-9]*"
#define SMT_OFF "Or turn SMT off: echo off | sudo tee /sys/devices/system/cpu/smt/control"

#define POLLING_SHARE_OF_TIME 0.15 /* governors poll briefly before short sleeps, which stays far below this */
#define POLLING_SHARE_OF_IDLE 0.5
#define SHORTEST_WATCH_S 0.05

/* The shallowest state that halts, and its index. */
static const IdleState *first_sleep(const Machine *machine, bool enabled_only, guint *index) {
    FOR_EACH (const IdleState, state, machine->idle_states) {
        if (state == machine_poll_state(machine) || (enabled_only && state->disabled)) continue;
        *index = state_index;
        return state;
    }
    return NULL;
}

static bool blame_boot_option(const Machine *machine, Finding *finding) {
    if (g_strcmp0(machine_setting(machine, "boot-idle"), "poll") != 0) return false;
    texts_add(finding->evidence, "The kernel was booted with idle=poll, so idle CPUs spin and never halt.");
    finding->advice = g_strdup("remove idle=poll from the kernel's command line, and reboot. " SMT_OFF);
    return true;
}

static char *enabling_command(guint state) {
    return g_strdup_printf("echo 0 | sudo tee " CPU_GLOB "/cpuidle/state%u/disable", state);
}

static bool blame_disabled_states(const Machine *machine, Finding *finding) {
    guint index;
    const IdleState *sleep = first_sleep(machine, false, &index);
    if (!machine->poll_only_cpus) return false;
    texts_add(finding->evidence, "On CPUs %s every idle state but POLL is disabled (cpuidle/state*/disable).",
              machine->poll_only_cpus);
    g_autofree char *command = sleep ? enabling_command(index) : NULL;
    finding->advice = sleep ? g_strdup_printf("enable %s: %s. " SMT_OFF, sleep->name, command)
                            : g_strdup("boot without the max_cstate option that removed C1. " SMT_OFF);
    return true;
}

static char *raising_advice(const Machine *machine, const char *setting, int64_t limit, int64_t needed) {
    if (g_str_equal(setting, "cpu-latency-limit"))
        return g_strdup_printf("echo %" PRId64 " | sudo tee " CPU_GLOB "/power/pm_qos_resume_latency_us. " SMT_OFF,
                               needed);
    const char *asked = machine_setting(machine, "tuned-latency-limit");
    if (asked && g_ascii_isdigit(*asked) && g_ascii_strtoll(asked, NULL, 10) == limit)
        return g_strdup_printf("set force_latency=%" PRId64 " under [cpu] in the tuned profile %s, then run: sudo "
                               "systemctl restart tuned. " SMT_OFF,
                               needed, machine_setting(machine, "tuned-profile") ?: "in use");
    return g_strdup_printf("have the process that holds the limit ask for %" PRId64 " us or more, or stop it; this "
                           "names it: sudo fuser -v /dev/cpu_dma_latency. " SMT_OFF,
                           needed);
}

static const char *limit_origin(const char *setting) {
    if (g_str_equal(setting, "cpu-latency-limit")) return "pm_qos_resume_latency_us";
    return g_str_equal(setting, "latency-limit") ? "/dev/cpu_dma_latency" : "tuned's force_latency";
}

/* The governor takes the deepest state whose exit latency is within the limit, and at a limit of 0 always the first. */
static bool blame_latency_limit(const Machine *machine, Finding *finding) {
    guint index;
    const char *setting = NULL;
    const IdleState *poll = machine_poll_state(machine), *sleep = first_sleep(machine, true, &index);
    const int64_t limit = latency_limit_us(machine, &setting);
    if (!poll || !sleep || limit == UNKNOWN || limit >= MAX(sleep->exit_latency_us, 1)) return false;
    texts_add(finding->evidence,
              "The latency limit (%s) is %" PRId64 " us, which rules out even %s, with its exit latency of %" PRId64
              " us. That leaves idle CPUs only POLL.",
              limit_origin(setting), limit, sleep->name, sleep->exit_latency_us);
    finding->advice = raising_advice(machine, setting, limit, MAX(sleep->exit_latency_us, 1));
    return true;
}

/* Time since boot may belong to a setting that is long gone, so it counts only when nothing newer was measured. */
static bool show_residency(const Machine *machine, Finding *finding) {
    const IdleState *poll = machine_poll_state(machine);
    const During *during = &machine->during;
    if (during->seconds >= SHORTEST_WATCH_S && !isnan(during->polling_share)) {
        if (during->polling_share < POLLING_SHARE_OF_TIME) return false;
        texts_add(finding->evidence, "The CPUs spent %.0f%% of the time polling.", 100 * during->polling_share);
        finding->confidence = CONFIDENCE_SHOWN;
        return true;
    }
    double idle_s = 0;
    FOR_EACH (const IdleState, state, machine->idle_states) idle_s += fmax(state->since_boot_s, 0);
    if (!poll || !(ratio(poll->since_boot_s, idle_s) >= POLLING_SHARE_OF_IDLE)) return false;
    texts_add(finding->evidence, "Since boot, %.0f%% of the idle time was spent in POLL.",
              100 * poll->since_boot_s / idle_s);
    return true;
}

static char *searching_advice(const Machine *machine) {
    if (g_strcmp0(machine_setting(machine, "idle-driver"), "haltpoll") == 0)
        return g_strdup("echo 0 | sudo tee /sys/module/haltpoll/parameters/guest_halt_poll_ns");
    return g_strdup("look for a process that holds a low latency limit, such as tuned, and raise the limit to C1's "
                    "exit latency: sudo fuser -v /dev/cpu_dma_latency. " SMT_OFF);
}

Finding *find_polling_siblings(const Machine *machine, GPtrArray *findings) {
    if (!machine || !machine_has_smt(machine)) return NULL;
    Finding *finding = finding_add(findings, "smt-contention", NAN, CONFIDENCE_LIKELY);
    const bool set_to_poll = blame_boot_option(machine, finding) || blame_disabled_states(machine, finding) ||
                             blame_latency_limit(machine, finding);
    if (!show_residency(machine, finding) && !set_to_poll) {
        g_ptr_array_remove_index(findings, findings->len - 1);
        return NULL;
    }
    finding->title = g_strdup("Idle CPUs poll, and SMT is on");
    finding->source = SOURCE_COUNTED;
    if (!set_to_poll) finding->advice = searching_advice(machine);
    texts_add(finding->evidence, "A polling thread keeps its share of the core, which can halve the IPC of the program "
                                 "on the other thread.");
    return finding;
}
