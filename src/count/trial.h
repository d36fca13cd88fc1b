/* Asking the kernel what it will count, by trying it on this process. A table of each CPU's counters would miss the
 * NMI watchdog's, those that other programs have pinned, and whatever a hypervisor keeps back. */
#pragma once

#include "count/event.h"

/* What the kernel returns for an event. */
typedef struct {
    uint64_t value, enabled_ns, running_ns;
} RawCount;

typedef struct {
    pid_t pid; /* -1 for everything on `cpu`; a cgroup's descriptor with `in_cgroup` */
    int cpu;   /* -1 for wherever the thread runs */
    bool in_cgroup;
    const Pmu *device; /* which instance, or NULL */
    int leader;        /* -1 to lead a group, which starts disabled */
    bool from_exec, inherit;
} Opening;

/* A descriptor, or -1 with errno set. The event is narrowed to user space, and renamed, where only that is allowed. */
int event_open(Event *event, const Opening *opening);

/* Notes in the event why it could not be opened. */
void event_explain(Event *event, int cause, const Opening *opening);

typedef enum {
    COUNTERS_WORK,
    COUNTERS_ABSENT,  /* no PMU */
    COUNTERS_REFUSED, /* no permission */
    COUNTERS_DEAD,    /* they open, and read zero */
} CounterAccess;

typedef struct {
    CounterAccess access;
    const char *reason; /* interned; NULL when they work */
    bool dead_cycles, dead_instructions;
} CoreHealth;

/* Tried once. */
CoreHealth core_health(Pmus *pmus, const Pmu *core);

/* Sets the status of a core's event if that core's counters do not work. */
void event_check_core(Pmus *pmus, Event *event);

/* Sets the event's status, once, and says whether it can be counted. */
bool event_check(Pmus *pmus, Event *event);

/* Whether these events of one core type can all have a counter at the same time. The first leads. */
bool events_fit(const GPtrArray *events);

/* Whether it is one of the shares that Intel's cores keep from Ice Lake on, which count only in a group led by slots.
 */
bool event_needs_slots(const Event *event);

/* Whether it happens only in the kernel, and was asked for without it. */
bool event_is_blind(const Event *event);
