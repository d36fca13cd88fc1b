#include "record/derived.h"

#include "formats/perf_data/cursor.h"
#include "formats/perf_data/write_record.h"

/* The raw data starts with one of these, which read "cwA1", "cwU1" and "cwK1". */
enum { TAG_ACCESSES = 0x31417763, TAG_UNREADABLE = 0x31557763, TAG_ENTRY = 0x314b7763 };

enum { ACCESS_LOADS = 1, ACCESS_STORES = 2, ACCESS_ATOMIC = 4, ACCESS_WAITED_FOR = 8 };
enum { ENTRY_IN_KERNEL = 1, ENTRY_IS_SIGHTING = 2 };

typedef struct {
    uint64_t address;
    int32_t distance; /* of its instruction from the sample's */
    uint16_t bytes, flags;
} StoredAccess;

/* By their numbers in files. */
static const ActivityKind entry_kinds[] = {ACTIVITY_CALLING, ACTIVITY_LOCKING, ACTIVITY_KERNEL_LOCK, ACTIVITY_FAULTING};

bool derived_may_be_in(const struct perf_event_attr *attr) {
    return attr->sample_type & PERF_SAMPLE_RAW && attr->type != PERF_TYPE_TRACEPOINT;
}

void derived_put_accesses(GByteArray *raw, CodeAddress code, const SeenAccess *seen, int count) {
    put_u32(raw, count < 0 ? TAG_UNREADABLE : TAG_ACCESSES);
    for (const SeenAccess *access = seen; count-- > 0; access++) {
        const StoredAccess stored = {access->address, (int32_t)(access->code.offset - code.offset), access->bytes,
                                     access->loads * ACCESS_LOADS | access->stores * ACCESS_STORES |
                                         access->atomic * ACCESS_ATOMIC | access->waited_for * ACCESS_WAITED_FOR};
        put_bytes(raw, &stored, sizeof stored);
    }
}

bool derived_accesses(PerfBytes raw, CodeAddress code, SeenAccess seen[MOST_NEARBY], int *count) {
    PerfCursor cursor = cursor_over(raw);
    const uint32_t tag = cursor_u32(&cursor, "tag");
    *count = tag == TAG_UNREADABLE ? -1 : 0;
    for (StoredAccess stored; tag == TAG_ACCESSES && cursor.left >= sizeof stored && *count < MOST_NEARBY;) {
        memcpy(&stored, cursor_bytes(&cursor, sizeof stored, "access").bytes, sizeof stored);
        seen[(*count)++] = (SeenAccess){{code.module, code.offset + stored.distance},
                                        stored.address,
                                        stored.bytes,
                                        stored.flags & ACCESS_LOADS,
                                        stored.flags & ACCESS_STORES,
                                        stored.flags & ACCESS_ATOMIC,
                                        stored.flags & ACCESS_WAITED_FOR};
    }
    return tag == TAG_ACCESSES || tag == TAG_UNREADABLE || tag == TAG_ENTRY;
}

void derived_put_entry(GByteArray *raw, const KernelEntry *entry, bool in_kernel) {
    uint32_t kind = 0;
    while (kind + 1 < G_N_ELEMENTS(entry_kinds) && entry_kinds[kind] != entry->kind) kind++;
    put_u32(raw, TAG_ENTRY);
    put_u32(raw, kind);
    put_u32(raw, in_kernel * ENTRY_IN_KERNEL | entry->is_sighting * ENTRY_IS_SIGHTING);
    put_u32(raw, isnan(entry->bytes) ? UINT32_MAX : (uint32_t)fmin(entry->bytes, INT32_MAX));
    put_text(raw, entry->name ?: "");
    put_text(raw, entry->target ?: "");
}

/* NULL for an empty one. */
static const char *take_text(PerfCursor *cursor) {
    const size_t length = strnlen((const char *)cursor->at, cursor->left);
    const PerfBytes text = cursor_bytes(cursor, length + 1, "name");
    return length && text.size ? (const char *)text.bytes : NULL;
}

bool derived_entry(PerfBytes raw, KernelEntry *entry, bool *in_kernel) {
    PerfCursor cursor = cursor_over(raw);
    if (cursor_u32(&cursor, "tag") != TAG_ENTRY) return false;
    const uint32_t kind = cursor_u32(&cursor, "kind"), flags = cursor_u32(&cursor, "flags"),
                   bytes = cursor_u32(&cursor, "bytes");
    const char *name = take_text(&cursor), *target = take_text(&cursor);
    if (cursor.overrun || kind >= G_N_ELEMENTS(entry_kinds)) return false;
    *entry = (KernelEntry){entry_kinds[kind], name, target, bytes == UINT32_MAX ? NAN : (double)bytes,
                           flags & ENTRY_IS_SIGHTING};
    *in_kernel = flags & ENTRY_IN_KERNEL;
    return true;
}
