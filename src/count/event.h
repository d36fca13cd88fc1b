/* An event to count, and perf's syntax for naming one. */
#pragma once

#include "count/pmu.h"
#include "model/counts.h"

typedef enum { TIMER_NONE, TIMER_ELAPSED, TIMER_USER, TIMER_KERNEL } EventTimer;

typedef struct {
    char *name;
    struct perf_event_attr attr;
    char *unit;
    double scale;          /* from what the kernel counts to that unit */
    const Pmu *core;       /* the core type that counts it, or NULL */
    GPtrArray *devices;    /* Pmu: otherwise, the instances of the device that does; their counts are summed */
    EventTimer timer;      /* for the times that perf lets stand as events */
    char *probed;          /* the file or kernel function that a probe's attr points at */
    const char *key;       /* this and the next are as in the Spelling of the name that was asked for */
    const char *privilege; /* "" lets it fall back to user space where the kernel may not be counted */
    int braces;            /* the number of the {group} that it was written in, or 0 */
    bool weak;             /* its group may be split */
    bool most_precise;
    int64_t period, frequency; /* from its terms, for sampling; or 0 */
    bool user_only;            /* it did fall back */
    bool checked;              /* whether the kernel has been asked about it */
    CountStatus status;
    const char *reason; /* interned */
} Event;

Event *event_create(const char *name);
void event_destroy(Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_destroy)

/* An empty array that owns its Events. */
GPtrArray *events_create(void);

/* Appends the events of a comma-separated list. On a hybrid CPU a core's event becomes one for each core type. */
bool events_parse(Pmus *pmus, const char *list, GPtrArray *events, GError **error);

/* The event that a formula names, for one core type if it is a core's; NULL where this machine does not know it. */
Event *event_for_formula(Pmus *pmus, const Pmu *core, const char *name);

/* To its name only. */
void event_append_modifiers(Event *event, const char *modifiers);

void event_refuse(Event *event, CountStatus status, const char *reason);

/* "type=4 config=0x3c", followed by whatever else is set. The caller frees it. */
char *event_encoding(const Event *event);
