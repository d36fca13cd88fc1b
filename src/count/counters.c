#include "count/counters.h"

#include "count/trial.h"
#include "linux/perf.h"

#include <errno.h>

typedef struct {
    int descriptor;
    guint reading;
    bool leads, waits_for_exec;
} Counter;

struct Counters {
    GArray *open; /* Counter */
    Plan *plan;
    const Target *target;
};

static bool open_group(Counters *counters, const EventGroup *group, guint part, guint instance, Opening opening,
                       GError **error) {
    opening.leader = -1;
    FOR_EACH (Event, event, group->events) {
        if (event->status || event->timer) continue;
        opening.device = instance < event->devices->len ? event->devices->pdata[instance] : NULL;
        if (instance && !opening.device) continue;
        const Counter counter = {event_open(event, &opening),
                                 part * counters->plan->slots + group->first_slot + event_index, opening.leader < 0,
                                 opening.from_exec};
        if (counter.descriptor >= 0) {
            g_array_append_val(counters->open, counter);
            if (counter.leads) opening.leader = counter.descriptor;
        } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
            return fail_errno(error, "cannot open %s after %u other counters", event->name, counters->open->len);
        } else if (errno != ESRCH) { /* a thread may end at any time */
            event_explain(event, errno, &opening);
        }
    }
    return true;
}

/* The part that a shared device's count goes to, or -1. Unless the parts are made of CPUs, that is the first. */
static int part_of_cpu(const Target *target, int cpu) {
    if (target->breakdown == BY_NOTHING || target->breakdown == BY_THREAD) return 0;
    for (guint i = 0; i < target->event_targets->len; i++)
        if (g_array_index(target->event_targets, EventTarget, i).cpu == cpu)
            return (int)g_array_index(target->event_targets, EventTarget, i).part;
    return -1;
}

/* A device that cores share counts for the whole machine, and is opened on the one CPU that sysfs names for it. */
static bool open_shared(Counters *counters, const EventGroup *group, const GPtrArray *devices, GError **error) {
    FOR_EACH (const Pmu, device, devices)
        for (EACH_CPU(cpu, device->cpus)) {
            const int part = part_of_cpu(counters->target, cpu);
            if (part >= 0 && !open_group(counters, group, part, device_index, (Opening){-1, cpu}, error)) return false;
        }
    return true;
}

static bool runs_on(const EventGroup *group, int cpu) {
    FOR_EACH (const Event, event, group->events)
        if (cpu >= 0 && event->core && *event->core->catalog->core_type && !cpus_has(event->core->cpus, cpu))
            return false;
    return true;
}

static bool open_everywhere(Counters *counters, const EventGroup *group, bool from_exec, GError **error) {
    const GPtrArray *devices = ((const Event *)group->events->pdata[0])->devices;
    if (devices->len && !cpus_is_empty(((const Pmu *)devices->pdata[0])->cpus))
        return open_shared(counters, group, devices, error);
    for (guint i = 0; i < counters->target->event_targets->len; i++) {
        const EventTarget *event_target = &g_array_index(counters->target->event_targets, EventTarget, i);
        const Opening opening = {event_target->cgroup >= 0 ? event_target->cgroup : event_target->thread,
                                 event_target->cpu, event_target->cgroup >= 0,
                                 .from_exec = from_exec && event_target->cpu < 0,
                                 .inherit = counters->target->inherit && event_target->cpu < 0};
        if (runs_on(group, event_target->cpu) && !open_group(counters, group, event_target->part, 0, opening, error))
            return false;
    }
    return true;
}

Counters *counters_open(Plan *plan, const Target *target, int pass, bool from_exec, GError **error) {
    g_autoptr(Counters) counters = g_new(Counters, 1);
    *counters = (Counters){g_array_new(false, false, sizeof(Counter)), plan, target};
    FOR_EACH (const EventGroup, group, plan->groups)
        if ((group->pass == pass || group->pass == EVERY_PASS) && !open_everywhere(counters, group, from_exec, error))
            return NULL;
    return g_steal_pointer(&counters);
}

void counters_close(Counters *counters) {
    for (guint i = counters->open->len; i--;) perf_kernel->close(g_array_index(counters->open, Counter, i).descriptor);
    g_array_unref(counters->open);
    g_free(counters);
}

void counters_start(Counters *counters) {
    for (guint i = 0; i < counters->open->len; i++) {
        const Counter *counter = &g_array_index(counters->open, Counter, i);
        if (counter->leads && !counter->waits_for_exec)
            perf_kernel->control(counter->descriptor, PERF_EVENT_IOC_ENABLE, 0);
    }
}

void counters_stop(Counters *counters) {
    for (guint i = 0; i < counters->open->len; i++) {
        const Counter *counter = &g_array_index(counters->open, Counter, i);
        if (counter->leads) perf_kernel->control(counter->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    }
}

GArray *counters_read(const Counters *counters) {
    GArray *readings = g_array_set_size(g_array_new(false, true, sizeof(Reading)),
                                        counters->target->parts->len * counters->plan->slots);
    for (guint i = 0; i < counters->open->len; i++) {
        const Counter *counter = &g_array_index(counters->open, Counter, i);
        Reading *reading = &g_array_index(readings, Reading, counter->reading);
        RawCount raw = {0};
        reading->open = true;
        reading->evicted |= perf_kernel->read(counter->descriptor, &raw, sizeof raw) != sizeof raw;
        reading->value += raw.value;
        reading->enabled_ns += raw.enabled_ns;
        reading->running_ns += raw.running_ns;
    }
    return readings;
}

guint counters_size(const Counters *counters) {
    return counters->open->len;
}

void reading_add(Reading *reading, const Reading *term, int sign) {
    reading->value += sign * term->value;
    reading->enabled_ns += sign * term->enabled_ns;
    reading->running_ns += sign * term->running_ns;
    reading->open |= term->open;
    reading->evicted |= term->evicted;
}

void readings_add(GArray *readings, const GArray *terms, int sign) {
    for (guint i = 0; i < readings->len; i++)
        reading_add(&g_array_index(readings, Reading, i), &g_array_index(terms, Reading, i), sign);
}
