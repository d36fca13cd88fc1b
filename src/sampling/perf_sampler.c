#include "sampling/perf_sampler.h"

#include "linux/perf_rings.h"

#include <errno.h>
#include <sched.h>

enum {
    FAST_HZ = 1999,   /* not a round number, so as not to keep step with the program's own timers */
    TOTAL_HZ = 12000, /* about what one thread can fold, over all CPUs */
    SLOWER_BY = 5,
    FAULTS_PER_SAMPLE = 199,
};
#define RING_BYTES (2 * MIB)

/* A period cannot be changed in the events that children have inherited, but they can be turned on and off; so there
 * are two timers. The fault event is always on, and carries the records of mappings and forks. */
typedef enum { EVENT_FAULTS, EVENT_FAST, EVENT_SLOW, EVENT_KINDS } EventKind;

struct PerfSampler {
    PerfRings *rings;
    struct perf_event_attr attrs[EVENT_KINDS];
    EventKind timer;
    int64_t lost;
};

typedef struct {
    PerfSampler *sampler;
    Program *program;
    SampleHandler handle;
    void *context;
} Drain;

static void describe_events(PerfSampler *sampler, bool from_exec, bool sample_at_once, size_t stack_bytes) {
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    const uint64_t period_ns = 1e9 / CLAMP(TOTAL_HZ / cpus, 251, FAST_HZ);
    struct perf_event_attr *attrs = sampler->attrs;
    for (int kind = 0; kind < EVENT_KINDS; kind++) {
        attrs[kind] = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                               .config = PERF_COUNT_SW_CPU_CLOCK,
                                               .sample_period = kind == EVENT_SLOW ? period_ns * SLOWER_BY : period_ns,
                                               .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                                              PERF_SAMPLE_CALLCHAIN,
                                               .exclude_callchain_kernel = true,
                                               .sample_regs_user = sampled_register_mask,
                                               .sample_stack_user = stack_bytes,
                                               .disabled = true,
                                               .inherit = true,
                                               .exclude_hv = true};
        perf_rings_shape(&attrs[kind]);
    }
    attrs[EVENT_FAST].enable_on_exec = from_exec && sample_at_once;
    attrs[EVENT_FAULTS].config = PERF_COUNT_SW_PAGE_FAULTS;
    attrs[EVENT_FAULTS].sample_period = FAULTS_PER_SAMPLE;
    attrs[EVENT_FAULTS].exclude_kernel = true;
    attrs[EVENT_FAULTS].disabled = attrs[EVENT_FAULTS].enable_on_exec = from_exec;
    attrs[EVENT_FAULTS].mmap = attrs[EVENT_FAULTS].mmap2 = attrs[EVENT_FAULTS].task = true;
    attrs[EVENT_FAULTS].comm = attrs[EVENT_FAULTS].comm_exec = true;
}

static int open_event(void *context, const PerfEventSlot *slot) {
    struct perf_event_attr *attrs = context, *attr = &attrs[slot->event];
    const int event = perf_kernel->open(attr, slot->tid, slot->cpu, -1, 0);
    if (event >= 0 || errno != EACCES || attr->exclude_kernel) return event;
    attrs[EVENT_FAST].exclude_kernel = attrs[EVENT_SLOW].exclude_kernel = true;
    return perf_kernel->open(attr, slot->tid, slot->cpu, -1, 0);
}

PerfSampler *perf_sampler_open(const GArray *threads, bool from_exec, bool sample_at_once, size_t stack_bytes) {
    PerfSampler sampler = {.timer = EVENT_FAST};
    describe_events(&sampler, from_exec, sample_at_once, stack_bytes);
    sampler.rings = perf_rings_open(threads, EVENT_KINDS, RING_BYTES, open_event, sampler.attrs);
    return sampler.rings ? g_memdup2(&sampler, sizeof sampler) : NULL;
}

void perf_sampler_close(PerfSampler *sampler) {
    perf_rings_close(sampler->rings);
    g_free(sampler);
}

void perf_sampler_start(PerfSampler *sampler) {
    perf_rings_control(sampler->rings, sampler->timer, PERF_EVENT_IOC_ENABLE);
}

void perf_sampler_slow_down(PerfSampler *sampler) {
    if (sampler->timer == EVENT_SLOW) return;
    perf_rings_control(sampler->rings, sampler->timer, PERF_EVENT_IOC_DISABLE);
    sampler->timer = EVENT_SLOW;
    perf_sampler_start(sampler);
}

double perf_sampler_period_s(const PerfSampler *sampler) {
    return sampler->attrs[sampler->timer].sample_period * 1e-9;
}

bool perf_sampler_sees_kernel(const PerfSampler *sampler) {
    return !sampler->attrs[EVENT_FAST].exclude_kernel;
}

int64_t perf_sampler_lost(const PerfSampler *sampler) {
    return sampler->lost;
}

static void read_sample(const Drain *drain, EventKind kind, const PerfRecord *record) {
    const PerfRegisters *registers = &record->sample.user_registers;
    if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE) return; /* the process is being torn down */
    const bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    Sample sample = {.kind = kind == EVENT_FAULTS ? SAMPLE_FAULT
                             : in_kernel          ? SAMPLE_KERNEL
                                                  : SAMPLE_USER,
                     .pid = record->pid,
                     .tid = record->tid,
                     .cpu = record->cpu,
                     .time_s = record->time * 1e-9,
                     .seconds = kind == EVENT_FAULTS ? 0 : record->sample.period * 1e-9,
                     .kernel_pc = in_kernel ? record->sample.ip : 0,
                     .narrow = registers->abi != PERF_SAMPLE_REGS_ABI_64,
                     .stack = record->sample.stack.bytes,
                     .stack_bytes = record->sample.stack.size};
    if (record->sample.chain.count > 2) { /* it starts with PERF_CONTEXT_USER and the pc */
        sample.links = (const uint64_t *)record->sample.chain.bytes + 2;
        sample.link_count = record->sample.chain.count - 2;
    }
    const double gap_s = sample.time_s - program_thread(drain->program, sample.pid, sample.tid)->sampled_s;
    sample.unbroken = fabs(gap_s - sample.seconds) < sample.seconds / 4;
    registers_from_sample((const uint64_t *)registers->values.bytes, &sample.registers);
    drain->handle(drain->context, &sample);
}

static void read_record(void *context, int kind, const struct perf_event_header *header) {
    const Drain *drain = context;
    PerfRecord record;
    const PerfBytes bytes = {(const uint8_t *)header, header->size};
    if (!perf_record_decode(&drain->sampler->attrs[kind], bytes, &record, NULL)) return;
    if (record.type == PERF_RECORD_SAMPLE) read_sample(drain, kind, &record);
    if (record.type == PERF_RECORD_LOST) drain->sampler->lost += record.lost;
    program_follow(drain->program, &record);
}

void perf_sampler_drain(PerfSampler *sampler, Program *program, SampleHandler handle, void *context) {
    perf_rings_drain(sampler->rings, read_record, &(Drain){sampler, program, handle, context});
}
