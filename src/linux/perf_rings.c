#include "linux/perf_rings.h"

#include "linux/clock.h"
#include "linux/cpu_set.h"
#include "linux/perf_ring.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define SMALLEST_RING_BYTES (64 * KIB)

enum { FULL_SIZED_RINGS = 8 }; /* on a larger machine they share that much memory */

struct PerfRings {
    GPtrArray *descriptors; /* for each event, a GArray of them */
    GPtrArray *rings;       /* PerfRing */
    GArray *alarms;         /* struct pollfd, for each ring */
    GHashTable *events;     /* by the id in a record */
    PerfOpener open;
    void *context;
    PerfRing *draining;
    int missing;
    bool short_of_memory;
};

void perf_rings_shape(struct perf_event_attr *attr) {
    attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attr->sample_id_all = attr->use_clockid = true;
    attr->clockid = CLOCK_MONOTONIC;
}

/* After its header a sample has the id, the pc, the thread and the time. Other records end with the thread, the time,
 * the CPU and the id. */
static uint64_t time_of(const struct perf_event_header *record) {
    return ((const uint64_t *)record)[record->type == PERF_RECORD_SAMPLE ? 4 : record->size / sizeof(uint64_t) - 3];
}

static uint64_t id_of(const struct perf_event_header *record) {
    return ((const uint64_t *)record)[record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof(uint64_t) - 1];
}

static int open_slot(PerfRings *rings, const PerfEventSlot *slot) {
    const int descriptor = rings->open(rings->context, slot);
    if (descriptor < 0) return -1;
    uint64_t id = 0;
    perf_kernel->control(descriptor, PERF_EVENT_IOC_ID, (unsigned long)&id);
    g_hash_table_insert(rings->events, (void *)id, GINT_TO_POINTER(slot->event));
    g_array_append_val(rings->descriptors->pdata[slot->event], descriptor);
    return descriptor;
}

static bool add_ring(PerfRings *rings, int descriptor, size_t bytes) {
    PerfRing *ring = perf_ring_map(descriptor, bytes);
    if ((rings->short_of_memory = !ring)) return false;
    const struct pollfd alarm = {.fd = descriptor, .events = POLLIN};
    g_ptr_array_add(rings->rings, ring);
    g_array_append_val(rings->alarms, alarm);
    return true;
}

/* The kernel maps no ring for an inherited event unless it is tied to one CPU. All events on a CPU share a ring. */
static bool open_on_cpu(PerfRings *rings, const GArray *threads, int cpu, size_t ring_bytes) {
    const guint count = rings->descriptors->len;
    g_autofree int *earlier = g_new(int, count);
    int owner = -1;
    for (guint i = 0; i < threads->len * count; i++) {
        const PerfEventSlot slot = {i % count, g_array_index(threads, pid_t, i / count), cpu, earlier};
        const int descriptor = earlier[slot.event] = open_slot(rings, &slot);
        if (descriptor < 0 && (errno == ESRCH || errno == ENODEV)) continue;
        if (descriptor < 0) return false;
        if (owner >= 0 && perf_kernel->control(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0) return false;
        if (owner < 0 && !add_ring(rings, owner = descriptor, ring_bytes)) return false;
    }
    return true;
}

static void close_events(PerfRings *rings) {
    g_ptr_array_set_size(rings->rings, 0);
    g_array_set_size(rings->alarms, 0);
    for (guint event = 0; event < rings->descriptors->len; event++) perf_rings_drop(rings, (int)event);
}

/* The rings share one allowance of locked memory, so if the last do not fit, all are made smaller. When even the
 * smallest do not, the last CPUs go without. */
static bool open_everywhere(PerfRings *rings, const GArray *threads, size_t ring_bytes) {
    g_autoptr(Cpus) online = cpus_online();
    const size_t allowance = FULL_SIZED_RINGS * ring_bytes;
    while (ring_bytes * cpus_count(online) > allowance && ring_bytes > SMALLEST_RING_BYTES) ring_bytes /= 2;
    for (;; ring_bytes /= 2) {
        rings->missing = cpus_count(online);
        for (int cpu = cpus_first(online); cpu >= 0 && open_on_cpu(rings, threads, cpu, ring_bytes);
             cpu = cpus_next(online, cpu))
            rings->missing--;
        if (!rings->missing || !rings->short_of_memory) return !rings->missing && rings->rings->len;
        if (ring_bytes <= SMALLEST_RING_BYTES) return rings->rings->len;
        close_events(rings);
    }
}

PerfRings *perf_rings_open(const GArray *threads, int event_count, size_t ring_bytes, PerfOpener open, void *context) {
    PerfRings *rings = g_new(PerfRings, 1);
    *rings = (PerfRings){.descriptors = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                         .rings = g_ptr_array_new_with_free_func((GDestroyNotify)perf_ring_unmap),
                         .alarms = g_array_new(false, false, sizeof(struct pollfd)),
                         .events = g_hash_table_new(NULL, NULL),
                         .open = open,
                         .context = context};
    for (int i = 0; i < event_count; i++) g_ptr_array_add(rings->descriptors, g_array_new(false, false, sizeof(int)));
    perf_allow_many_events();
    if (open_everywhere(rings, threads, ring_bytes)) return rings;
    const int cause = errno;
    perf_rings_close(rings);
    errno = cause;
    return NULL;
}

void perf_rings_close(PerfRings *rings) {
    close_events(rings);
    g_ptr_array_unref(rings->descriptors);
    g_ptr_array_unref(rings->rings);
    g_array_unref(rings->alarms);
    g_hash_table_unref(rings->events);
    g_free(rings);
}

const GArray *perf_rings_descriptors(const PerfRings *rings, int event) {
    return rings->descriptors->pdata[event];
}

void perf_rings_control(const PerfRings *rings, int event, unsigned long request) {
    const GArray *descriptors = perf_rings_descriptors(rings, event);
    for (guint i = 0; i < descriptors->len; i++) perf_kernel->control(g_array_index(descriptors, int, i), request, 0);
}

void perf_rings_drop(PerfRings *rings, int event) {
    GArray *descriptors = rings->descriptors->pdata[event];
    for (guint i = 0; i < descriptors->len; i++) perf_kernel->close(g_array_index(descriptors, int, i));
    g_array_set_size(descriptors, 0);
}

GArray *perf_rings_alarms(const PerfRings *rings) {
    return rings->alarms;
}

int perf_rings_missing(const PerfRings *rings) {
    return rings->missing;
}

size_t perf_rings_copy_rest(const PerfRings *rings, void *bytes, size_t capacity) {
    return perf_ring_copy_rest(rings->draining, bytes, capacity);
}

static PerfRing *ring_with_oldest(const PerfRings *rings) {
    PerfRing *oldest = NULL;
    FOR_EACH (PerfRing, ring, rings->rings) {
        const struct perf_event_header *record = perf_ring_peek(ring);
        if (record && (!oldest || time_of(record) < time_of(perf_ring_peek(oldest)))) oldest = ring;
    }
    return oldest;
}

void perf_rings_drain(PerfRings *rings, PerfRingHandler handle, void *context) {
    const double until_s = now_s() + 0.001; /* or a program that outruns cpuwhy would keep it here */
    for (PerfRing *ring; (ring = ring_with_oldest(rings)); perf_ring_consume(ring)) {
        const struct perf_event_header *record = perf_ring_peek(ring);
        if (time_of(record) * 1e-9 > until_s) return;
        rings->draining = ring;
        handle(context, GPOINTER_TO_INT(g_hash_table_lookup(rings->events, (void *)id_of(record))), record);
    }
}
