#include "runtimes/hotspot/scope_points.h"

enum { MOST_POINTS = 1 << 18 };

/* The VM's PcDesc. */
typedef struct {
    int32_t pc_offset;
    uint32_t scope, objects, flags;
} ScopePoint;

static const GArray *points_of(const Vm *vm, Blob *blob) {
    if (blob->scope_points) return blob->scope_points;
    const uint64_t count = (blob->pcs_end - blob->pcs) / sizeof(ScopePoint);
    GArray *points = g_array_new(false, false, sizeof(ScopePoint));
    g_array_set_size(points, count <= MOST_POINTS ? count : 0);
    const bool was_read = remote_read(&vm->process->memory, blob->pcs, points->data, points->len * sizeof(ScopePoint));
    guint kept = 0;
    for (guint i = 0; was_read && i < points->len; i++)
        if (g_array_index(points, ScopePoint, i).scope)
            g_array_index(points, ScopePoint, kept++) = g_array_index(points, ScopePoint, i);
    return blob->scope_points = g_array_set_size(points, kept);
}

/* The first at or after an address, or else the last; NULL if there are none. */
static const ScopePoint *point_from(const Vm *vm, Blob *blob, uint64_t pc) {
    const GArray *points = points_of(vm, blob);
    const ScopePoint *point = points->len ? (const ScopePoint *)points->data : NULL;
    for (size_t count = points->len; count > 1; count -= count / 2)
        if (blob->code + point[count / 2 - 1].pc_offset < pc) point += count / 2;
    return point;
}

uint32_t scope_of_call(const Vm *vm, Blob *blob, uint64_t return_address) {
    const ScopePoint *point = point_from(vm, blob, return_address);
    return point && blob->code + point->pc_offset == return_address ? point->scope : 0;
}

uint32_t scope_near(const Vm *vm, Blob *blob, uint64_t pc, bool is_running) {
    const ScopePoint *point = point_from(vm, blob, pc + is_running);
    return point ? point->scope : 0;
}
