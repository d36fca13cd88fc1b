#include "count/trial.h"

#include "count/cpu_identity.h"
#include "linux/perf.h"
#include "linux/sysroot.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static int open_as_is(const Event *event, const Opening *opening) {
    struct perf_event_attr attr = event->attr;
    if (opening->device) attr.type = opening->device->type;
    attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = opening->leader < 0;
    attr.enable_on_exec = opening->leader < 0 && opening->from_exec;
    /* At a fork the kernel would look for a probe's name at our address in the program's memory, and fail the fork. */
    attr.inherit = opening->inherit && !event->probed;
    /* Newer kernels want the right to sample the kernel even for its frames in a chain that will have none. */
    attr.exclude_callchain_kernel = attr.exclude_kernel && attr.sample_type & PERF_SAMPLE_CALLCHAIN;
    if (opening->leader >= 0) attr.pinned = attr.exclusive = false;
    return perf_kernel->open(&attr, opening->pid, opening->cpu, opening->leader,
                             opening->in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

static bool is_refusal(int cause) {
    return cause == EACCES || cause == EPERM;
}

/* AMD's precise samples come from IBS, which cannot leave guests out. */
static int open_at_precision(Event *event, const Opening *opening) {
    int descriptor = open_as_is(event, opening);
    struct perf_event_attr *attr = &event->attr;
    if (descriptor >= 0 || errno != EINVAL || !attr->sample_period || !attr->precise_ip || !attr->exclude_guest)
        return descriptor;
    attr->exclude_guest = false;
    descriptor = open_as_is(event, opening);
    attr->exclude_guest = descriptor < 0;
    return descriptor;
}

static int open_at_best_precision(Event *event, const Opening *opening) {
    int descriptor;
    while ((descriptor = open_at_precision(event, opening)) < 0 && !is_refusal(errno) && event->most_precise &&
           event->attr.precise_ip)
        event->attr.precise_ip--;
    return descriptor;
}

/* Left to user space, these would read 0 whatever the program did. */
static bool happens_only_in_kernel(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES || attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

bool event_is_blind(const Event *event) {
    return event->attr.exclude_kernel && happens_only_in_kernel(&event->attr);
}

static bool needs_kernel(const Event *event) {
    return event->attr.type == PERF_TYPE_TRACEPOINT || happens_only_in_kernel(&event->attr);
}

int event_open(Event *event, const Opening *opening) {
    int descriptor = open_at_best_precision(event, opening);
    const bool may_narrow = !*event->privilege && !event->user_only && !needs_kernel(event);
    if (descriptor >= 0 || !is_refusal(errno) || !may_narrow) return descriptor;
    const int refusal = errno;
    event->attr.exclude_kernel = event->attr.exclude_hv = true;
    descriptor = open_at_best_precision(event, opening);
    event->attr.exclude_kernel = event->attr.exclude_hv = event->user_only = descriptor >= 0;
    if (event->user_only) event_append_modifiers(event, "u");
    if (!event->user_only && errno == EINVAL && !event->core)
        errno = refusal; /* a device cannot tell the levels apart */
    return descriptor;
}

static char *refusal_of(const Event *event, int cause, const Opening *opening) {
    const int64_t paranoid = sysroot_read_integer(2, "/proc/sys/kernel/perf_event_paranoid");
    const bool whole_cpu = opening->cpu >= 0;
    const bool in_kernel = *event->privilege ? !event->attr.exclude_kernel : event->devices->len || needs_kernel(event);
    if (event->probed) return g_strdup_printf("probes need %s", perf_capability());
    if (cause != EACCES || !(whole_cpu ? paranoid > 0 : in_kernel && paranoid > 1)) return perf_refusal(cause);
    return g_strdup_printf("perf_event_paranoid is %" PRId64 "; counting %s needs %d or less, or %s", paranoid,
                           whole_cpu ? "whole CPUs" : "in the kernel", !whole_cpu, perf_capability());
}

void event_explain(Event *event, int cause, const Opening *opening) {
    const bool unknown = cause == ENOENT || cause == EINVAL || cause == EOPNOTSUPP || cause == ENODEV || cause == ENXIO;
    g_autofree char *reason = is_refusal(cause) ? refusal_of(event, cause, opening)
                              : !unknown        ? perf_refusal(cause)
                              : event->probed   ? g_strdup("the kernel cannot probe there")
                              : event->core     ? g_strdup("this CPU has no such event")
                                                : g_strdup("the kernel does not accept it");
    const bool busy = cause == EBUSY || cause == ENOSPC;
    event_refuse(event,
                 is_refusal(cause) ? COUNT_NOT_PERMITTED
                 : busy            ? COUNT_NOT_COUNTED
                                   : COUNT_NOT_SUPPORTED,
                 busy ? "its counters are all in use" : reason);
}

typedef struct {
    int cause;      /* why the group did not open, or 0 */
    bool starved;   /* it opened, and got no counters */
    RawCount count; /* of the leader */
    Opening opening;
} Trial;

/* A core type's events count only on its own CPUs. Where this thread may not go there, that the group opened must do.
 */
static void run_briefly(int leader, const Pmu *core, Trial *trial) {
    Cpus before;
    const bool hybrid = *core->catalog->core_type;
    if (hybrid && !(affinity_get(0, &before) && affinity_set(0, core->cpus))) return;
    perf_kernel->control(leader, PERF_EVENT_IOC_ENABLE, 0);
    perf_kernel->read(leader, &trial->count, sizeof trial->count);
    trial->starved = !trial->count.running_ns;
    if (hybrid) affinity_set(0, &before);
}

static Trial try_group(Event *const *events, guint count, bool run) {
    const Pmu *device = events[0]->devices->len ? events[0]->devices->pdata[0] : NULL;
    const int cpu = device ? cpus_first(device->cpus) : -1;
    Trial trial = {.opening = {cpu >= 0 ? -1 : 0, cpu, .leader = -1}};
    g_autofree int *descriptors = g_new(int, count);
    const Pmu *core = NULL;
    guint opened = 0;
    for (; opened < count && (descriptors[opened] = event_open(events[opened], &trial.opening)) >= 0; opened++) {
        trial.opening.leader = descriptors[0];
        core = core ?: events[opened]->core;
    }
    trial.cause = opened < count ? errno : 0;
    if (run && core && !trial.cause) run_briefly(descriptors[0], core, &trial);
    while (opened) perf_kernel->close(descriptors[--opened]);
    return trial;
}

bool events_fit(const GPtrArray *events) {
    const Trial trial = try_group((Event *const *)events->pdata, events->len, true);
    return !trial.cause && !trial.starved;
}

static const char *absence(const Pmu *core) {
    if (core->listed) return "this CPU counts neither cycles nor instructions";
    return cpu_is_virtual() ? "this VM exposes no hardware counters"
                            : "the kernel has no driver for this CPU's counters";
}

static Trial try_named(Pmus *pmus, const Pmu *core, const char *name) {
    g_autoptr(Event) event = event_for_formula(pmus, core, name);
    return try_group(&event, 1, true);
}

/* Between enabling a counter and reading it, this thread has run some instructions of its own. */
static bool is_dead(const Trial *trial) {
    return trial->count.running_ns && !trial->count.value;
}

static CoreHealth examine(Pmus *pmus, const Pmu *core) {
    const Trial cycles = try_named(pmus, core, "cycles:u"), instructions = try_named(pmus, core, "instructions:u");
    CoreHealth health = {COUNTERS_WORK, NULL, is_dead(&cycles), is_dead(&instructions)};
    if ((!cycles.cause && !health.dead_cycles) || (!instructions.cause && !health.dead_instructions)) return health;
    if (!cycles.cause || !instructions.cause)
        return (CoreHealth){COUNTERS_DEAD, "this machine's counters open, but count nothing"};
    const bool none_listed = !core->listed && pmus->names->len;
    if (none_listed || (!is_refusal(cycles.cause) && cycles.cause != ENOSYS))
        return (CoreHealth){COUNTERS_ABSENT, absence(core)};
    g_autofree char *refusal = perf_refusal(cycles.cause);
    return (CoreHealth){cycles.cause == ENOSYS ? COUNTERS_ABSENT : COUNTERS_REFUSED, g_intern_string(refusal)};
}

CoreHealth core_health(Pmus *pmus, const Pmu *core) {
    if (!g_hash_table_contains(pmus->health, core)) {
        const CoreHealth health = examine(pmus, core);
        g_hash_table_insert(pmus->health, (void *)core, g_memdup2(&health, sizeof health));
    }
    return *(CoreHealth *)g_hash_table_lookup(pmus->health, core);
}

void event_check_core(Pmus *pmus, Event *event) {
    const CoreHealth health = core_health(pmus, event->core);
    if (health.access != COUNTERS_WORK)
        event_refuse(event, health.access == COUNTERS_REFUSED ? COUNT_NOT_PERMITTED : COUNT_NOT_SUPPORTED,
                     health.reason);
    else if (g_str_equal(event->key, "cycles") ? health.dead_cycles
                                               : g_str_equal(event->key, "instructions") && health.dead_instructions)
        event_refuse(event, COUNT_NOT_SUPPORTED, "its counter opens, but counts nothing");
}

bool event_needs_slots(const Event *event) {
    const bool is_share =
        event->core && event->attr.type == event->core->type && (event->attr.config & ~0x700ULL) == 0x8000;
    g_autofree char *slots = is_share ? pmu_event_file(event->core, "slots", "") : NULL;
    return slots;
}

bool event_check(Pmus *pmus, Event *event) {
    if (pmus->on_paper || event->checked || event->status || event->timer) return !event->status;
    event->checked = true;
    if (event->core) event_check_core(pmus, event);
    if (event_is_blind(event))
        event_refuse(event, COUNT_NOT_SUPPORTED, "it happens only in the kernel, so leave out :u");
    if (event->status) return false;
    g_autoptr(Event) slots = event_needs_slots(event) ? event_for_formula(pmus, event->core, "slots") : NULL;
    const Trial trial = slots ? try_group((Event *[]){slots, event}, 2, false) : try_group(&event, 1, false);
    if (trial.cause) event_explain(event, trial.cause, &trial.opening);
    return !event->status;
}
