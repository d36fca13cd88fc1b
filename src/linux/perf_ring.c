#include "linux/perf_ring.h"

#include <string.h>
#include <unistd.h>

#define SMALLEST_RING (64 * KIB) /* a record can be this long */

struct PerfRing {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t bytes;
    const struct perf_event_header *oldest;
    void *joined; /* a copy of the oldest record, if it wraps round */
};

PerfRing *perf_ring_map(int event, size_t bytes) {
    for (; bytes >= SMALLEST_RING; bytes /= 2) {
        uint8_t *base = perf_kernel->map(event, getpagesize() + bytes);
        if (!base) continue;
        const PerfRing ring = {.control = (void *)base, .data = base + getpagesize(), .bytes = bytes};
        return g_memdup2(&ring, sizeof ring);
    }
    return NULL;
}

void perf_ring_unmap(PerfRing *ring) {
    perf_kernel->unmap(ring->control, getpagesize() + ring->bytes);
    g_free(ring->joined);
    g_free(ring);
}

const struct perf_event_header *perf_ring_peek(PerfRing *ring) {
    if (ring->oldest) return ring->oldest;
    const uint64_t tail = ring->control->data_tail;
    if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == tail) return NULL;
    const size_t start = tail % ring->bytes, room = ring->bytes - start;
    const struct perf_event_header *record = (const void *)(ring->data + start);
    if (record->size <= room) return ring->oldest = record;
    ring->joined = g_realloc(ring->joined, record->size);
    memcpy(ring->joined, record, room);
    memcpy((char *)ring->joined + room, ring->data, record->size - room);
    return ring->oldest = ring->joined;
}

void perf_ring_consume(PerfRing *ring) {
    __atomic_store_n(&ring->control->data_tail, ring->control->data_tail + ring->oldest->size, __ATOMIC_RELEASE);
    ring->oldest = NULL;
}

size_t perf_ring_copy_rest(const PerfRing *ring, void *bytes, size_t capacity) {
    const uint64_t start = ring->control->data_tail + ring->oldest->size;
    const uint64_t count = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - start;
    for (size_t i = 0; count <= capacity && i < count; i++)
        ((uint8_t *)bytes)[i] = ring->data[(start + i) % ring->bytes];
    return count <= capacity ? count : 0;
}
