#include "model/machine.h"

static const char *const verdict_names[] = {"noted",  "ok",     "improvable", "wrong",
                                            "absent", "hidden", "unreadable", NULL};
static const char *const change_states[] = {"planned", "skipped", "made", "restored", "stuck", NULL};

SCHEMA(cache_schema, Cache, REQUIRED(Cache, name), MAYBE(Cache, bytes), MAYBE(Cache, ways), MAYBE(Cache, line_bytes),
       MAYBE(Cache, sets), MAYBE(Cache, instances), FIELD(Cache, cpus), FIELD(Cache, inclusion),
       FIELD(Cache, core_kind));

SCHEMA(tlb_schema, Tlb, FIELD(Tlb, level), REQUIRED(Tlb, holds), REQUIRED(Tlb, pages), FIELD(Tlb, entries),
       MAYBE(Tlb, ways), FIELD(Tlb, core_kind));

SCHEMA(core_kind_schema, CoreKind, REQUIRED(CoreKind, name), REQUIRED(CoreKind, cpus), MAYBE(CoreKind, cores),
       MAYBE(CoreKind, max_hz));

SCHEMA(idle_state_schema, IdleState, REQUIRED(IdleState, name), MAYBE(IdleState, exit_latency_us),
       FIELD(IdleState, disabled), EXACT(IdleState, since_boot_s), MAYBE(IdleState, during_s));

SCHEMA(pmu_description_schema, PmuDescription, REQUIRED(PmuDescription, name), FIELD(PmuDescription, instances),
       MAYBE(PmuDescription, counters), MAYBE(PmuDescription, fixed_counters), FIELD(PmuDescription, offers));

SCHEMA(sensor_schema, Sensor, REQUIRED(Sensor, name), MAYBE(Sensor, celsius));

SCHEMA(setting_schema, Setting, REQUIRED(Setting, name), FIELD(Setting, value), FIELD(Setting, path),
       CHOICE(Setting, verdict, verdict_names), FIELD(Setting, wanted), FIELD(Setting, fix));

SCHEMA(change_schema, Change, REQUIRED(Change, setting), FIELD(Change, path), REQUIRED(Change, before),
       REQUIRED(Change, after), CHOICE(Change, state, change_states), FIELD(Change, reason));

SCHEMA(during_schema, During, MAYBE(During, seconds), MAYBE(During, throttled_s), MAYBE(During, steal_share),
       MAYBE(During, other_cpus), MAYBE(During, sibling_busy_share), MAYBE(During, polling_share),
       MAYBE(During, nops_per_cycle), MAYBE(During, thermal_throttles), MAYBE(During, swapped_pages),
       MAYBE(During, compaction_stalls));

SCHEMA(pinned_trial_schema, PinnedTrial, MAYBE(PinnedTrial, cpu), MAYBE(PinnedTrial, seconds),
       MAYBE(PinnedTrial, clock_hz), MAYBE(PinnedTrial, clock_low_hz), MAYBE(PinnedTrial, clock_high_hz),
       MAYBE(PinnedTrial, nops_per_cycle), MAYBE(PinnedTrial, narrowed_share), MAYBE(PinnedTrial, watched_s),
       MAYBE(PinnedTrial, interruptions), MAYBE(PinnedTrial, interrupted_s), MAYBE(PinnedTrial, worst_interruption_s),
       MAYBE(PinnedTrial, p99_interruption_s), MAYBE(PinnedTrial, firmware_interrupts),
       MAYBE(PinnedTrial, tlb_shootdowns));

// clang-format off
SCHEMA(machine_schema, Machine,
       FIELD(Machine, architecture), FIELD(Machine, vendor), FIELD(Machine, model_name),
       FIELD(Machine, microarchitecture), MAYBE(Machine, family), MAYBE(Machine, model), MAYBE(Machine, stepping),
       FIELD(Machine, microcode), FIELD(Machine, extensions, FEW), MAYBE(Machine, issue_width),
       FIELD(Machine, hypervisor), FIELD(Machine, container), FIELD(Machine, kernel),
       FIELD(Machine, libc), FIELD(Machine, libc_build_id),
       MAYBE(Machine, sockets), MAYBE(Machine, dies), MAYBE(Machine, cores), MAYBE(Machine, threads),
       MAYBE(Machine, numa_nodes), MAYBE(Machine, memory_bytes),
       LIST(Machine, core_kinds, core_kind_schema, FEW), LIST(Machine, caches, cache_schema, FEW),
       LIST(Machine, tlbs, tlb_schema), MAYBE(Machine, stlb_entries),
       MAYBE(Machine, nominal_hz), MAYBE(Machine, max_hz), MAYBE(Machine, timer_hz), MAYBE(Machine, measured_hz),
       FIELD(Machine, allowed_cpus), MAYBE(Machine, allowed_threads), FIELD(Machine, allowed_kind),
       MAYBE(Machine, cpu_quota),
       MAYBE(Machine, memory_limit_bytes), FIELD(Machine, huge_pages),
       FIELD(Machine, surveyed_cpus), LIST(Machine, idle_states, idle_state_schema, FEW), FIELD(Machine, poll_only_cpus),
       MAP(Machine, settings, setting_schema, FEW), FIELD(Machine, goal),
       LIST(Machine, pmus, pmu_description_schema), LIST(Machine, sensors, sensor_schema),
       LIST(Machine, changes, change_schema), RECORD(Machine, during, during_schema),
       OPTIONAL(Machine, trial, pinned_trial_schema));
// clang-format on

const Cache *machine_cache(const Machine *machine, const char *name) {
    FOR_EACH (const Cache, cache, machine->caches)
        if (g_str_equal(cache->name, name)) return cache;
    return NULL;
}

const char *machine_setting(const Machine *machine, const char *name) {
    FOR_EACH (const Setting, setting, machine->settings)
        if (g_str_equal(setting->name, name)) return setting->value;
    return NULL;
}

const CoreKind *machine_fastest_kind(const Machine *machine) {
    const CoreKind *fastest = NULL;
    FOR_EACH (const CoreKind, kind, machine->core_kinds)
        if (!fastest || kind->max_hz > fastest->max_hz) fastest = kind;
    return fastest;
}

const IdleState *machine_poll_state(const Machine *machine) {
    static const char *const names[] = {"POLL", "C0", "snooze", NULL}; /* on x86, on old kernels, and on POWER */
    FOR_EACH (const IdleState, state, machine->idle_states)
        if (g_strv_contains(names, state->name)) return state;
    return NULL;
}

bool machine_has_smt(const Machine *machine) {
    const char *smt = machine_setting(machine, "smt");
    return smt ? g_str_equal(smt, "on") : machine->cores > 0 && machine->threads > machine->cores;
}
