#include "sampling/event_choice.h"

#include "arch/thread.h"
#include "base/units.h"
#include "count/trial.h"
#include "formats/perf_data/layout.h"
#include "linux/perf_rings.h"
#include "linux/sysroot.h"

#include <errno.h>
#include <string.h>

enum {
    USUAL_HZ = 4000,    /* as in perf */
    UNWOUND_HZ = 32000, /* over all CPUs: about what one thread can unwind */
    USUAL_STOPS_HZ = 500,
    MOST_STOPS_HZ = 2000, /* each stop takes tens of microseconds */
    USUAL_STACK_BYTES = 16384,
};

/* Events whose samples carry an address and where it was found. From Sapphire Rapids on, loads need a leader. */
static const char *const memory_events[] = {
    "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=30/}:P,cpu/mem-stores/P", "cpu/mem-loads,ldlat=30/P,cpu/mem-stores/P",
    "ibs_op/cnt_ctl=1/",
    "ibs_op/cnt_ctl=1,swfilt=1/", /* IBS cannot leave out the kernel, but from Linux 6.14 its driver can */
};

/* These write a stream of packets beside the ring, and no samples. */
static const char *const tracers[] = {"arm_spe", "cs_etm", "intel_pt", "intel_bts"};

typedef struct {
    Pmus *pmus;
    SamplingRequest request; /* as far as it has been stepped down */
    Capture *capture;
    GPtrArray *warnings;
    int64_t most_hz;
} Choice;

static const Pmu *device_of(const Event *event) {
    return event->devices->len ? event->devices->pdata[0] : NULL;
}

static bool is_on_device(const Event *event, const char *kind) {
    return device_of(event) && g_str_has_prefix(device_of(event)->name, kind);
}

static bool has_pmu(const Pmus *pmus, const char *kind) {
    FOR_EACH (const char, name, pmus->names)
        if (g_str_has_prefix(name, kind)) return true;
    return false;
}

int sampling_leader(const GPtrArray *events, guint index) {
    const Event *member = events->pdata[index];
    for (guint i = 0; member->braces && i < index; i++) {
        const Event *event = events->pdata[i];
        if (event->braces == member->braces && (!member->core || event->core == member->core)) return (int)i;
    }
    return -1;
}

bool sampling_fits_cpu(const Event *event, int cpu) {
    const Pmu *pmu = event->core ?: device_of(event);
    return !pmu || cpus_is_empty(pmu->cpus) || cpus_has(pmu->cpus, cpu);
}

static bool is_traced(const Event *event) {
    return event->probed || event->attr.type == PERF_TYPE_TRACEPOINT || event->attr.type == PERF_TYPE_BREAKPOINT;
}

static int64_t usual_frequency(const SamplingRequest *request) {
    return request->stacks == STACKS_DWARF ? CLAMP(UNWOUND_HZ / g_get_num_processors(), USUAL_STOPS_HZ, USUAL_HZ)
                                           : USUAL_HZ;
}

/* An event's own terms come before the options. */
static void set_rate(const Choice *choice, Event *event) {
    const SamplingRequest *request = &choice->request;
    const bool own = event->period || event->frequency;
    const int64_t period = own ? event->period : request->period, hz = own ? event->frequency : request->frequency;
    event->attr.freq = !period && (hz || !is_traced(event));
    event->attr.sample_period = event->attr.freq ? MIN(hz ?: usual_frequency(request), choice->most_hz) : period ?: 1;
}

/* The kernel's own walk comes with every method: it has the kernel's frames, and those beyond the copy of the stack. */
static void ask_for_stacks(const SamplingRequest *request, Event *event) {
    struct perf_event_attr *attr = &event->attr;
    if (request->stacks) attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (request->stacks == STACKS_DWARF) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_stack_user = request->stack_bytes ?: USUAL_STACK_BYTES;
    }
    if (!event->core || !(request->branches || request->stacks == STACKS_LBR)) return;
    attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = request->branches ? PERF_SAMPLE_BRANCH_ANY
                                                 : PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                                       PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
}

/* A timer knows no data address, but the registers give it. */
static void shape(const Choice *choice, Event *event) {
    const SamplingRequest *request = &choice->request;
    struct perf_event_attr *attr = &event->attr;
    perf_rings_shape(attr);
    set_rate(choice, event);
    attr->exclude_kernel |= request->only_user;
    attr->exclude_user |= request->only_kernel;
    ask_for_stacks(request, event);
    attr->sample_type |= PERF_SAMPLE_PERIOD | (is_traced(event) ? PERF_SAMPLE_RAW : 0);
    if (request->data) attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
    if (request->data || perf_attr_is_clock(attr)) attr->sample_type |= PERF_SAMPLE_REGS_USER;
    if (attr->sample_type & PERF_SAMPLE_REGS_USER) attr->sample_regs_user = sampled_register_mask;
}

/* Returns a descriptor; or -1, and then the event says why. */
static int try_event(const Choice *choice, Event *event, int leader) {
    for (size_t i = 0; i < G_N_ELEMENTS(tracers); i++)
        if (is_on_device(event, tracers[i]))
            event_refuse(event, COUNT_NOT_SUPPORTED, "it gives a hardware trace, which cpuwhy does not decode");
    if (event->timer) event_refuse(event, COUNT_NOT_SUPPORTED, "it is not one of the kernel's events");
    if (event->core) event_check_core(choice->pmus, event);
    if (event->status) return -1;
    shape(choice, event);
    const int cpu = device_of(event) ? cpus_first(device_of(event)->cpus) : -1;
    const Opening opening = {cpu >= 0 ? -1 : 0, cpu, .leader = leader};
    const unsigned precision = event->attr.precise_ip;
    const bool insisted = !event->most_precise;
    event->most_precise = true;
    const int descriptor = event_open(event, &opening), cause = errno;
    event->most_precise = false;
    if (descriptor < 0) event_explain(event, cause, &opening);
    if (descriptor < 0 && cause == EOPNOTSUPP) event->reason = "its counter can count, but not sample";
    if (descriptor >= 0 && insisted && event->attr.precise_ip < precision)
        texts_add(choice->warnings, "%s has precision %d here, not %u.", event->name, event->attr.precise_ip,
                  precision);
    return descriptor;
}

/* Returns the first that cannot be sampled, or NULL. */
static Event *try_events(const Choice *choice, GPtrArray *events) {
    g_autofree int *descriptors = g_new(int, events->len);
    guint opened = 0;
    for (; opened < events->len; opened++) {
        const int leader = sampling_leader(events, opened);
        descriptors[opened] = try_event(choice, events->pdata[opened], leader < 0 ? -1 : descriptors[leader]);
        if (descriptors[opened] < 0) break;
    }
    Event *refused = opened < events->len ? events->pdata[opened] : NULL;
    while (opened) perf_kernel->close(descriptors[--opened]);
    return refused;
}

/* Arm's driver accepts any precision and gives none, so this goes by what the machine says it has. */
static const char *precise_mechanism(const Pmus *pmus, const Event *event) {
    if (is_on_device(event, "ibs_")) return "IBS";
    if (!event->core || !event->attr.precise_ip) return NULL;
    if (has_pmu(pmus, "ibs_op")) return "IBS";
    return sysroot_read_integer(0, PMU_DIRECTORY "/%s/caps/max_precise", event->core->name) > 0 ? "PEBS" : NULL;
}

static bool wants_branches(const SamplingRequest *request) {
    return request->branches || request->stacks == STACKS_LBR;
}

/* The events of the list if all of them work, with branches where those are wanted; or NULL. */
static GPtrArray *try_list(const Choice *choice, const char *list, bool only_precise) {
    g_autoptr(GPtrArray) events = events_create();
    const guint warned = choice->warnings->len;
    bool good = events_parse(choice->pmus, list, events, NULL) && !try_events(choice, events), on_core = false;
    FOR_EACH (const Event, event, events) {
        good &= !only_precise || precise_mechanism(choice->pmus, event);
        on_core |= event->core != NULL;
    }
    if (good && (on_core || !wants_branches(&choice->request))) return g_steal_pointer(&events);
    g_ptr_array_set_size(choice->warnings, (int)warned);
    return NULL;
}

/* A precise sample has the address of an earlier instruction than the one whose stack and registers come with it. */
static const char *usual_list(const SamplingRequest *request) {
    return request->events ?: request->stacks == STACKS_DWARF ? "cycles" : "cycles:P";
}

static GPtrArray *try_as_asked(const Choice *choice) {
    const SamplingRequest *request = &choice->request;
    GPtrArray *events = NULL;
    for (size_t i = 0; !events && request->data && !request->events && i < G_N_ELEMENTS(memory_events); i++)
        events = try_list(choice, memory_events[i], true);
    return events ?: try_list(choice, usual_list(request), false);
}

static void give_up_branches(Choice *choice) {
    SamplingRequest *request = &choice->request;
    texts_add(choice->warnings, "The CPU keeps no record of branches for these events, so %s.",
              request->branches ? "the file has none" : "stacks are unwound by DWARF");
    request->branches = false;
    if (request->stacks == STACKS_LBR) request->stacks = STACKS_DWARF;
}

static bool is_cycles(const Event *event) {
    return g_str_equal(event->key, "cycles");
}

/* One timer takes the place of the cycles of every core type. */
static void replace_cycles(Pmus *pmus, GPtrArray *events, const Event *cycles) {
    g_autofree char *name = g_strconcat("cpu-clock", *cycles->privilege ? ":" : "", cycles->privilege, NULL);
    Event *timer = event_for_formula(pmus, NULL, name);
    guint first = 0;
    for (guint i = events->len; i--;)
        if (is_cycles(events->pdata[i])) g_ptr_array_remove_index(events, first = i);
    g_ptr_array_insert(events, (int)first, timer);
}

static void step_down_to_stops(Choice *choice, Event *timer) {
    const SamplingRequest *request = &choice->request;
    const int64_t asked_hz = request->period ? MAX(1e9 / request->period, 1) : request->frequency;
    choice->capture->method = METHOD_PTRACE;
    choice->capture->no_perf = g_strdup(timer->reason);
    g_clear_pointer(&choice->capture->no_counters, g_free);
    choice->most_hz = MOST_STOPS_HZ;
    if (request->stacks) choice->request.stacks = STACKS_DWARF;
    timer->attr.freq = timer->attr.exclude_kernel = true;
    timer->attr.sample_freq = MIN(asked_hz ?: USUAL_STOPS_HZ, MOST_STOPS_HZ);
    if (request->stacks) timer->attr.sample_stack_user = request->stack_bytes ?: USUAL_STACK_BYTES;
    g_free(timer->name);
    timer->name = g_strdup("ptrace-stop");
}

static GPtrArray *step_down(Choice *choice, GError **error) {
    g_autoptr(GPtrArray) events = events_create();
    if (!events_parse(choice->pmus, usual_list(&choice->request), events, error)) return NULL;
    Event *refused = try_events(choice, events);
    if (refused && is_cycles(refused)) {
        choice->capture->no_counters = g_strdup(refused->reason);
        replace_cycles(choice->pmus, events, refused);
        refused = try_events(choice, events);
    }
    if (refused && events->len == 1 && perf_attr_is_clock(&refused->attr) && !refused->attr.exclude_user) {
        step_down_to_stops(choice, refused);
    } else if (refused) {
        fail(error, "cannot sample %s: %s", refused->name, refused->reason);
        return NULL;
    }
    return g_steal_pointer(&events);
}

static void describe_event(const Choice *choice, Event *event) {
    CapturedEvent *captured = schema_append(choice->capture->events, &captured_event_schema);
    captured->name = g_strdup(event->name);
    *(event->attr.freq ? &captured->frequency : &captured->period) = (int64_t)event->attr.sample_period;
    captured->precise = g_strdup(precise_mechanism(choice->pmus, event));
    if (!captured->precise) event->attr.precise_ip = 0;
    choice->capture->no_kernel |= event->user_only;
}

static void warn_of_precision(const Choice *choice, const GPtrArray *events) {
    const SamplingRequest *request = &choice->request;
    const CapturedEvent *first = choice->capture->events->pdata[0];
    if (request->stacks == STACKS_DWARF && first->precise)
        texts_add(choice->warnings,
                  "%s gives a sample an earlier instruction than its stack's, so some stacks may be wrong or cut. "
                  "`--call-graph fp` is not affected.",
                  first->precise);
    if (request->data && !request->events && has_pmu(choice->pmus, "ibs_op") && !is_on_device(events->pdata[0], "ibs_"))
        texts_add(choice->warnings, "There are no memory samples: before Linux 6.14, IBS needs the right to sample the "
                                    "kernel (root, or kernel.perf_event_paranoid 1 or less).");
}

static void describe(const Choice *choice, GPtrArray *events) {
    const SamplingRequest *request = &choice->request;
    FOR_EACH (Event, event, events) describe_event(choice, event);
    warn_of_precision(choice, events);
    choice->capture->stacks = request->stacks;
    choice->capture->branches = request->branches;
    if (request->frequency > choice->most_hz && request->frequency < INT64_MAX)
        texts_add(choice->warnings, "The frequency was lowered to %s Hz, the most that %s.",
                  format_count(choice->most_hz).text,
                  choice->capture->no_perf ? "ptrace can keep up" : "kernel.perf_event_max_sample_rate allows");
    if (!request->events && has_pmu(choice->pmus, "arm_spe"))
        texts_add(choice->warnings, "SPE was not used: the kernel gives it as a hardware trace, not as samples.");
}

GPtrArray *sampling_choose(Pmus *pmus, const SamplingRequest *request, Capture *capture, GPtrArray *warnings,
                           GError **error) {
    Choice choice = {pmus, *request, capture, warnings,
                     sysroot_read_integer(100000, "/proc/sys/kernel/perf_event_max_sample_rate")};
    capture->method = METHOD_PERF;
    GPtrArray *events = try_as_asked(&choice);
    if (!events && wants_branches(request)) {
        give_up_branches(&choice);
        events = try_as_asked(&choice);
    }
    if (!events) events = step_down(&choice, error);
    if (events) describe(&choice, events);
    return events;
}
