#include "profile/perf_sampler.h"

#include "linux/clock.h"
#include "linux/perf_ring.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    FAST_HZ = 1999,   /* not a round number, so as not to keep step with the program's own timers */
    TOTAL_HZ = 12000, /* about what one thread can fold, over all CPUs */
    SLOWER_BY = 5,
    FAULTS_PER_SAMPLE = 199,
};
#define RING_BYTES (2 * MIB)
#define ALL_RINGS_BYTES (16 * MIB)

/* A period cannot be changed in the events that children have inherited, but they can be turned on and off; so there
 * are two timers. The fault event is always on, and carries the records of mappings and forks. */
typedef enum { EVENT_FAULTS, EVENT_FAST, EVENT_SLOW, EVENT_KINDS } EventKind;

typedef struct {
    int event;
    PerfRing *ring;
} CpuRing;

struct PerfSampler {
    GArray *events[EVENT_KINDS]; /* descriptors */
    GArray *rings;               /* CpuRing */
    struct perf_event_attr attrs[EVENT_KINDS];
    GHashTable *kinds; /* EventKind, by the id in a sample */
    EventKind timer;
    int64_t lost;
};

/* The records, as the attributes below shape them. */
typedef struct {
    struct perf_event_header header;
    uint64_t ip;
    uint32_t pid, tid;
    uint64_t time, id;
    uint32_t cpu, reserved;
    uint64_t abi;
    uint64_t registers[]; /* then the stack's size, the stack, and how much of it is real */
} SampleRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
} MappingRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent; /* in a record of an exec, the second is the thread */
} TaskRecord;

typedef struct {
    struct perf_event_header header;
    uint64_t id, lost;
} LostRecord;

static void describe_events(PerfSampler *sampler, bool from_exec, bool sample_at_once, size_t stack_bytes) {
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    const uint64_t period_ns = 1e9 / CLAMP(TOTAL_HZ / cpus, 251, FAST_HZ);
    struct perf_event_attr *attrs = sampler->attrs;
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        attrs[kind] = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                               .config = PERF_COUNT_SW_CPU_CLOCK,
                                               .sample_period = kind == EVENT_SLOW ? period_ns * SLOWER_BY : period_ns,
                                               .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                              PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER |
                                                              PERF_SAMPLE_STACK_USER | PERF_SAMPLE_ID,
                                               .sample_regs_user = sampled_register_mask,
                                               .sample_stack_user = stack_bytes,
                                               .disabled = true,
                                               .inherit = true,
                                               .exclude_hv = true,
                                               .sample_id_all = true,
                                               .use_clockid = true,
                                               .clockid = CLOCK_MONOTONIC};
    attrs[EVENT_FAST].enable_on_exec = from_exec && sample_at_once;
    attrs[EVENT_FAULTS].config = PERF_COUNT_SW_PAGE_FAULTS;
    attrs[EVENT_FAULTS].sample_period = FAULTS_PER_SAMPLE;
    attrs[EVENT_FAULTS].exclude_kernel = true;
    attrs[EVENT_FAULTS].disabled = attrs[EVENT_FAULTS].enable_on_exec = from_exec;
    attrs[EVENT_FAULTS].mmap = attrs[EVENT_FAULTS].mmap2 = attrs[EVENT_FAULTS].task = true;
    attrs[EVENT_FAULTS].comm = attrs[EVENT_FAULTS].comm_exec = true;
}

static int open_event(PerfSampler *sampler, EventKind kind, pid_t tid, int cpu) {
    int event = perf_kernel->open(&sampler->attrs[kind], tid, cpu, -1, 0);
    if (event < 0 && errno == EACCES && !sampler->attrs[kind].exclude_kernel) {
        sampler->attrs[EVENT_FAST].exclude_kernel = sampler->attrs[EVENT_SLOW].exclude_kernel = true;
        event = perf_kernel->open(&sampler->attrs[kind], tid, cpu, -1, 0);
    }
    if (event < 0) return -1;
    uint64_t id = 0;
    perf_kernel->control(event, PERF_EVENT_IOC_ID, (unsigned long)&id);
    g_hash_table_insert(sampler->kinds, (void *)id, GINT_TO_POINTER(kind));
    g_array_append_val(sampler->events[kind], event);
    return event;
}

/* The kernel maps no ring for an inherited event unless it is tied to one CPU. All events on a CPU share a ring. */
static bool open_on_cpu(PerfSampler *sampler, const GArray *threads, int cpu, size_t ring_bytes) {
    CpuRing shared = {0};
    for (guint i = 0; i < threads->len * EVENT_KINDS; i++) {
        const int event = open_event(sampler, i % EVENT_KINDS, g_array_index(threads, pid_t, i / EVENT_KINDS), cpu);
        if (event < 0 && (errno == ESRCH || errno == ENODEV))
            continue; /* the thread has ended, or the CPU is offline */
        if (event < 0) return false;
        if (shared.ring) {
            if (perf_kernel->control(event, PERF_EVENT_IOC_SET_OUTPUT, shared.event) != 0) return false;
            continue;
        }
        shared = (CpuRing){event, perf_ring_map(event, ring_bytes)};
        if (!shared.ring) return false;
        g_array_append_val(sampler->rings, shared);
    }
    return true;
}

static void close_events(PerfSampler *sampler) {
    for (guint i = 0; i < sampler->rings->len; i++) perf_ring_unmap(g_array_index(sampler->rings, CpuRing, i).ring);
    g_array_set_size(sampler->rings, 0);
    for (GArray **events = sampler->events; events < sampler->events + EVENT_KINDS; events++) {
        for (guint i = 0; i < (*events)->len; i++) perf_kernel->close(g_array_index(*events, int, i));
        g_array_set_size(*events, 0);
    }
}

/* The rings share one allowance of locked memory, so if the last do not fit, all are made smaller. */
static bool open_everywhere(PerfSampler *sampler, const GArray *threads) {
    const int cpus = sysconf(_SC_NPROCESSORS_CONF);
    size_t ring_bytes = RING_BYTES;
    while (ring_bytes * cpus > ALL_RINGS_BYTES && ring_bytes > RING_BYTES / 16) ring_bytes /= 2;
    for (;; ring_bytes /= 4) {
        int cpu = 0;
        while (cpu < cpus && open_on_cpu(sampler, threads, cpu, ring_bytes)) cpu++;
        if (cpu == cpus || !sampler->rings->len || ring_bytes <= RING_BYTES / 16)
            return cpu == cpus && sampler->rings->len;
        close_events(sampler);
    }
}

PerfSampler *perf_sampler_open(const GArray *threads, bool from_exec, bool sample_at_once, size_t stack_bytes) {
    PerfSampler *sampler = g_new0(PerfSampler, 1);
    for (int kind = 0; kind < EVENT_KINDS; kind++) sampler->events[kind] = g_array_new(false, false, sizeof(int));
    sampler->rings = g_array_new(false, false, sizeof(CpuRing));
    sampler->kinds = g_hash_table_new(NULL, NULL);
    sampler->timer = EVENT_FAST;
    describe_events(sampler, from_exec, sample_at_once, stack_bytes);
    perf_allow_many_events();
    if (open_everywhere(sampler, threads)) return sampler;
    const int cause = errno;
    perf_sampler_close(sampler);
    errno = cause;
    return NULL;
}

void perf_sampler_close(PerfSampler *sampler) {
    close_events(sampler);
    for (int kind = 0; kind < EVENT_KINDS; kind++) g_array_unref(sampler->events[kind]);
    g_array_unref(sampler->rings);
    g_hash_table_unref(sampler->kinds);
    g_free(sampler);
}

static void control_timer(PerfSampler *sampler, unsigned long request) {
    const GArray *events = sampler->events[sampler->timer];
    for (guint i = 0; i < events->len; i++) perf_kernel->control(g_array_index(events, int, i), request, 0);
}

void perf_sampler_start(PerfSampler *sampler) {
    control_timer(sampler, PERF_EVENT_IOC_ENABLE);
}

void perf_sampler_slow_down(PerfSampler *sampler) {
    if (sampler->timer == EVENT_SLOW) return;
    control_timer(sampler, PERF_EVENT_IOC_DISABLE);
    sampler->timer = EVENT_SLOW;
    control_timer(sampler, PERF_EVENT_IOC_ENABLE);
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

static void read_sample(PerfSampler *sampler, const SampleRecord *record, Program *program, SampleHandler handle,
                        void *context) {
    if (record->abi == PERF_SAMPLE_REGS_ABI_NONE) return; /* the process is being torn down */
    const EventKind kind = GPOINTER_TO_INT(g_hash_table_lookup(sampler->kinds, (void *)record->id));
    const bool in_kernel = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    const uint64_t *stack = record->registers + __builtin_popcountll(sampled_register_mask);
    Sample sample = {.kind = kind == EVENT_FAULTS ? SAMPLE_FAULT
                             : in_kernel          ? SAMPLE_KERNEL
                                                  : SAMPLE_USER,
                     .pid = record->pid,
                     .tid = record->tid,
                     .cpu = record->cpu,
                     .time_s = record->time * 1e-9,
                     .seconds = kind == EVENT_FAULTS ? 0 : sampler->attrs[kind].sample_period * 1e-9,
                     .kernel_pc = in_kernel ? record->ip : 0,
                     .narrow = record->abi != PERF_SAMPLE_REGS_ABI_64,
                     .stack = (const uint8_t *)(stack + 1),
                     .stack_bytes = *stack ? stack[1 + *stack / sizeof *stack] : 0};
    const double gap_s = sample.time_s - program_thread(program, sample.pid, sample.tid)->sampled_s;
    sample.unbroken = fabs(gap_s - sample.seconds) < sample.seconds / 4;
    registers_from_sample(record->registers, &sample.registers);
    handle(context, &sample);
}

static void read_mapping(const MappingRecord *record, Program *program) {
    const Mapping mapping = {.start = record->start,
                             .end = record->start + record->length,
                             .file_offset = record->file_offset,
                             .inode = record->inode,
                             .protection = record->protection,
                             .shared = record->flags & MAP_SHARED,
                             .path = g_intern_string(record->path)};
    space_map(program_process(program, record->pid)->space, &mapping);
}

/* Other records end with the thread, the time, the id and the CPU. */
static uint64_t time_of(const struct perf_event_header *record) {
    if (record->type == PERF_RECORD_SAMPLE) return ((const SampleRecord *)record)->time;
    return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 3];
}

static PerfRing *ring_with_oldest(const PerfSampler *sampler) {
    PerfRing *oldest = NULL;
    for (guint i = 0; i < sampler->rings->len; i++) {
        PerfRing *ring = g_array_index(sampler->rings, CpuRing, i).ring;
        const struct perf_event_header *record = perf_ring_peek(ring);
        if (record && (!oldest || time_of(record) < time_of(perf_ring_peek(oldest)))) oldest = ring;
    }
    return oldest;
}

void perf_sampler_drain(PerfSampler *sampler, Program *program, SampleHandler handle, void *context) {
    const double until_s = now_s(); /* or a program that outruns cpuwhy would keep it here */
    for (PerfRing *ring; (ring = ring_with_oldest(sampler)); perf_ring_consume(ring)) {
        const struct perf_event_header *record = perf_ring_peek(ring);
        const TaskRecord *task = (const void *)record;
        if (time_of(record) * 1e-9 > until_s + 0.001) return;
        if (record->type == PERF_RECORD_SAMPLE) read_sample(sampler, (const void *)record, program, handle, context);
        if (record->type == PERF_RECORD_MMAP2) read_mapping((const void *)record, program);
        if (record->type == PERF_RECORD_LOST) sampler->lost += ((const LostRecord *)record)->lost;
        if (record->type == PERF_RECORD_FORK && task->pid != task->parent)
            program_note_fork(program, task->parent, task->pid);
        if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
            program_note_exec(program, task->pid);
    }
}
