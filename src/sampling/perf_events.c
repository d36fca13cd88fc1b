#include "sampling/perf_events.h"

#include "linux/interrupt_cost.h"
#include "linux/perf_rings.h"

#define INTERRUPTS_SHARE 0.01 /* of the time, at the fastest pace; taking the samples costs as much again */

enum { FAULTS_PER_SAMPLE = 199, CROWD_STACK_BYTES = 768, LEAST_FAST_HZ = 797 };

/* Not round numbers, so as not to keep step with the program's own timers. The slowest is slower than the kernel's
 * tick, so a context switch seldom has to reprogram the CPU's timer, which in a guest takes microseconds. */
static const int timer_hz[PACES] = {1999, 401, 97, 1499};

static int hz_at(Pace pace) {
    if (pace != PACE_FAST) return timer_hz[pace];
    return (int)CLAMP(INTERRUPTS_SHARE / interrupt_cost_s(), LEAST_FAST_HZ, timer_hz[pace]) | 1;
}

static Event *software_event(const char *name, uint64_t config) {
    Event *event = event_create(name);
    event->attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = config, .exclude_hv = true};
    event->privilege = ""; /* the kernel too, where that is allowed */
    perf_rings_shape(&event->attr);
    return event;
}

static Event *in_user_space(Event *event) {
    event->privilege = "u";
    event->attr.exclude_kernel = true;
    return event;
}

static Event *with_stacks(Event *event, uint64_t period, uint32_t stack_bytes) {
    event->attr.sample_period = period;
    event->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
    event->attr.exclude_callchain_kernel = true;
    event->attr.sample_regs_user = sampled_register_mask;
    event->attr.sample_stack_user = stack_bytes;
    return event;
}

/* It is open on every CPU, whereas each of the others may be open on only some. Beside the timers it also samples page
 * faults, which a plain user has no other way to see. */
static Event *tracker_create(const SamplerOptions *options) {
    const bool faults = !options->events;
    Event *tracker = software_event("mappings and threads", faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_DUMMY);
    if (faults) with_stacks(tracker, FAULTS_PER_SAMPLE, SHALLOW_STACK_BYTES);
    struct perf_event_attr *attr = &in_user_space(tracker)->attr;
    attr->read_format = PERF_FORMAT_LOST;
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
    attr->mmap_data = options->data_mappings;
    return tracker;
}

/* A period cannot be changed in the events that children have inherited, but they can be turned on and off. */
static Event *paced_timer(const SamplerOptions *options, Pace pace) {
    const bool shallow = pace == PACE_FAST && !options->deep_stacks;
    Event *timer = with_stacks(software_event("cpu-clock", PERF_COUNT_SW_CPU_CLOCK), 1000000000 / hz_at(pace),
                               pace == PACE_CROWD ? CROWD_STACK_BYTES
                               : shallow          ? SHALLOW_STACK_BYTES
                                                  : MOST_STACK_BYTES);
    timer->attr.wakeup_events = pace == PACE_MEDIUM || pace == PACE_SLOW;
    return timer;
}

/* How often an event wakes its reader cannot be changed once it is open. The copy shares all that the Event points to.
 */
static Event *twin_of(const Event *event, bool keeps_rate) {
    Event *twin = g_memdup2(event, sizeof *event);
    twin->attr.wakeup_events = 1;
    if (!keeps_rate) twin->attr.sample_freq = MIN(event->attr.sample_freq, (uint64_t)timer_hz[PACE_MEDIUM]);
    return twin;
}

GPtrArray *sampler_events_create(const SamplerOptions *options) {
    GPtrArray *events = g_ptr_array_new();
    Event *switches = in_user_space(software_event("context switches", PERF_COUNT_SW_DUMMY));
    switches->attr.context_switch = true;
    g_ptr_array_add(events, tracker_create(options));
    g_ptr_array_add(events, switches);
    if (options->events) g_ptr_array_extend(events, options->events, NULL, NULL);
    if (options->with_twin) g_ptr_array_add(events, twin_of(options->events->pdata[0], options->keeps_rate));
    for (Pace pace = 0; !options->events && pace < PACES; pace++) g_ptr_array_add(events, paced_timer(options, pace));
    return events;
}

void sampler_events_destroy(GPtrArray *events, const SamplerOptions *options) {
    FOR_EACH (Event, event, events)
        if (!options->events || event_index < EVENT_FIRST_SAMPLED) event_destroy(event);
    if (options->with_twin) g_free(events->pdata[EVENT_TWIN]);
    g_ptr_array_unref(events);
}
