#include "report/c2c/lines.h"

#include "base/ranking.h"
#include "profile/aggregator.h"
#include "symbols/function_roles.h"

#define TRULY_SHARED 0.05 /* padding cannot help a line on which so many of the fights are over the same bytes */
#define NEGLIGIBLE 0.01   /* of a line's samples: setting it up, or reading the result */

enum {
    MOST_ENTRIES = 100000, /* lines and touches */
    MOST_TOUCHES = 256,    /* of one line */
    MOST_LINES_KEPT = 50,
    MOST_ACCESSES_KEPT = 64,
    ENOUGH_ENCOUNTERS = 20,
    CALLERS = 3,
};

typedef struct {
    CodeAddress frames[1 + CALLERS]; /* the instruction, and its first callers outside the runtime */
    pid_t pid, tid;
    const char *name, *data; /* interned */
    CodeAddress global;
    uint32_t samples, contended;
    uint8_t offset, bytes, depth;
    bool loads, stores, named;
} Touch;

#define FOR_EACH_TOUCH(touch, line) \
    for (Touch *touch = (Touch *)(line)->touches->data, *end = touch + (line)->touches->len; touch < end; touch++)

static guint line_hash(const void *item) {
    const CacheLine *line = item;
    return (guint)(line->number * 2654435761U + line->space);
}

static gboolean line_equal(const void *a, const void *b) {
    const CacheLine *first = a, *second = b;
    return first->space == second->space && first->number == second->number;
}

static void line_destroy(void *item) {
    CacheLine *line = item;
    g_array_unref(line->touches);
    if (line->users) g_array_unref(line->users);
    g_free(line);
}

void cache_lines_init(CacheLines *table, Recording *recording) {
    *table = (CacheLines){recording, g_hash_table_new_full(line_hash, line_equal, line_destroy, NULL)};
}

void cache_lines_deinit(CacheLines *table) {
    g_hash_table_unref(table->lines);
}

static double interest_of(const void *item) {
    const CacheLine *line = item;
    return line->samples + 16.0 * line->contended;
}

static void make_room(CacheLines *table) {
    while (table->entries > MOST_ENTRIES / 2) {
        thin_out(table->lines, interest_of);
        table->entries = 0;
        FOR_EACH_VALUE (const CacheLine, line, table->lines) table->entries += 1 + line->touches->len;
    }
}

/* All processes share the kernel's half of the addresses, and any shared mapping of a file. */
static CacheLine key_of(const Process *process, uint64_t address) {
    const Mapping *mapping = space_mapping(process->space, address);
    if (mapping && mapping->shared && mapping->inode)
        return (CacheLine){~mapping->inode, (address - mapping->start + mapping->file_offset) / LINE_BYTES};
    return (CacheLine){address >> 63 ? 0 : process->image, address / LINE_BYTES};
}

CacheLine *cache_line_at(CacheLines *table, const Process *process, uint64_t address) {
    CacheLine key = key_of(process, address), *line = g_hash_table_lookup(table->lines, &key);
    if (table->entries > MOST_ENTRIES) make_room(table), line = g_hash_table_lookup(table->lines, &key);
    if (line) return line;
    key.address = address / LINE_BYTES * LINE_BYTES;
    key.touches = g_array_sized_new(false, false, sizeof(Touch), 1);
    g_hash_table_add(table->lines, line = g_memdup2(&key, sizeof key));
    table->entries++;
    return line;
}

static void add_callers(Recording *recording, const RecordedSample *sample, Touch *touch) {
    size_t depth;
    const CodeAddress *frames = recording_stack(recording, sample, &depth);
    for (size_t i = 1; i < depth && touch->depth <= CALLERS; i++)
        if (frames[i].module && !module_is_runtime(frames[i].module)) touch->frames[touch->depth++] = frames[i];
}

/* When the line has its fill of touches, the rarest makes way. */
static Touch *touch_for(CacheLines *table, CacheLine *line, const Thread *thread, const SeenAccess *access) {
    const uint8_t offset = access->address % LINE_BYTES;
    Touch *place = NULL;
    FOR_EACH_TOUCH(touch, line) {
        if (touch->tid == thread->tid && touch->offset == offset && code_equal(touch->frames, &access->code))
            return touch;
        if (!place || touch->samples < place->samples) place = touch;
    }
    if (line->touches->len < MOST_TOUCHES) {
        g_array_set_size(line->touches, line->touches->len + 1);
        place = &g_array_index(line->touches, Touch, line->touches->len - 1);
        table->entries++;
    }
    *place = (Touch){.frames = {access->code},
                     .depth = 1,
                     .pid = thread->process->pid,
                     .tid = thread->tid,
                     .offset = offset,
                     .bytes = MIN(access->bytes, (unsigned)LINE_BYTES - offset)};
    return place;
}

/* Most lines are never contended, and are not worth the look-ups. */
static void name_touches(CacheLine *line, Process *process, uint64_t address) {
    FOR_EACH_TOUCH(touch, line) {
        if (touch->named) continue;
        touch->data = process_describe_data(process, address + touch->offset, false);
        touch->global = space_data(process->space, address + touch->offset);
        touch->named = true;
    }
}

void cache_line_add(CacheLines *table, CacheLine *line, const RecordedSample *sample, const SeenAccess *access,
                    bool contended) {
    Touch *touch = touch_for(table, line, sample->thread, access);
    touch->loads |= access->loads;
    touch->stores |= access->stores;
    touch->samples++, line->samples++;
    touch->contended += contended, line->contended += contended;
    if (!touch->name || !g_str_equal(touch->name, sample->thread->name))
        touch->name = g_intern_string(sample->thread->name);
    if (!line->contended) return;
    if (touch->depth == 1) add_callers(table->recording, sample, touch);
    name_touches(line, sample->thread->process, access->address / LINE_BYTES * LINE_BYTES);
}

static uint64_t mask_of(const Touch *touch) {
    return byte_mask(touch->offset, MAX(touch->bytes, 1));
}

/* A ByteUse for each thread, by its id. */
static GHashTable *uses_by_thread(const CacheLine *line) {
    GHashTable *uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_TOUCH(touch, line) {
        ByteUse *use = g_hash_table_lookup(uses, GINT_TO_POINTER(touch->tid));
        if (!use) g_hash_table_insert(uses, GINT_TO_POINTER(touch->tid), use = g_new0(ByteUse, 1));
        if (touch->contended || touch->samples * line->touches->len >= NEGLIGIBLE * line->samples)
            *(touch->stores ? &use->written : &use->read) |= mask_of(touch);
    }
    return uses;
}

static SharingKind kind_of_touch(const Touch *touch, GHashTable *uses) {
    const ByteUse *own = g_hash_table_lookup(uses, GINT_TO_POINTER(touch->tid));
    SharingKind kind = SHARING_UNKNOWN;
    FOR_EACH_VALUE (const ByteUse, other, uses) {
        if (other == own || !(other->read | other->written) || !(own->written | other->written)) continue;
        if (shares_bytes(*own, *other, mask_of(touch))) return SHARING_TRUE;
        kind = SHARING_FALSE;
    }
    return kind;
}

static bool is_in_lock(const Touch *touch) {
    return touch->frames[0].module && (roles_of_code(touch->frames[0], NULL) & ROLE_LOCK);
}

/* What threads did at the same moment is the better guide: over a whole run, tasks move from thread to thread. */
static SharingKind kind_of_line(const CacheLine *line, GHashTable *uses) {
    double contended[SHARING_KINDS] = {0};
    FOR_EACH_TOUCH(touch, line) {
        if (!touch->contended) continue;
        contended[kind_of_touch(touch, uses)] += touch->contended;
        contended[SHARING_LOCK] += is_in_lock(touch) ? touch->contended : 0;
    }
    const double judged = contended[SHARING_TRUE] + contended[SHARING_FALSE];
    if (!judged) return SHARING_UNKNOWN;
    const double same_bytes =
        line->writing >= ENOUGH_ENCOUNTERS ? (double)line->clashing / line->writing : contended[SHARING_TRUE] / judged;
    if (same_bytes < TRULY_SHARED) return SHARING_FALSE;
    return 2 * contended[SHARING_LOCK] > line->contended ? SHARING_LOCK : SHARING_TRUE;
}

static char *data_of(const Touch *touch) {
    Symbol variable;
    const CodeAddress global = touch->global;
    if (!global.module || !module_variable(global.module, global.offset, &variable) || !variable.name ||
        global.offset == variable.start)
        return g_strdup(touch->data);
    return g_strdup_printf("%s+%" G_GUINT64_FORMAT, variable.name, global.offset - variable.start);
}

static int worse_touch_first(const void *a, const void *b) {
    const Touch *first = a, *second = b;
    return larger_first(first->contended, second->contended) ?: larger_first(first->samples, second->samples);
}

static int by_offset_and_thread(const void *a, const void *b) {
    const LineAccess *first = *(LineAccess *const *)a, *second = *(LineAccess *const *)b;
    return larger_first(second->offset, first->offset) ?: larger_first(second->thread, first->thread);
}

/* Takes the place. A load and a store from one line of source are one access. */
static LineAccess *access_for(GPtrArray *accesses, const Touch *touch, Place *where) {
    FOR_EACH (LineAccess, access, accesses)
        if (access->thread == touch->tid && access->offset == touch->offset && place_equal(access->where, where)) {
            schema_destroy(&place_schema, where);
            return access;
        }
    LineAccess *access = schema_append(accesses, &line_access_schema);
    *access = (LineAccess){.offset = touch->offset,
                           .bytes = touch->bytes ?: UNKNOWN,
                           .data = data_of(touch),
                           .process = touch->pid,
                           .thread = touch->tid,
                           .name = *touch->name ? g_strdup(touch->name) : NULL,
                           .where = where};
    return access;
}

/* A line may hold several variables. It goes by the one that is written, if any is seen to be. */
static const char *written_data(const CacheLine *line) {
    FOR_EACH_TOUCH(touch, line)
    if (touch->stores) return touch->data;
    return g_array_index(line->touches, Touch, 0).data;
}

static void list_accesses(const CacheLine *line, ContendedLine *listed) {
    g_array_sort(line->touches, worse_touch_first);
    listed->data = g_strdup(written_data(line));
    FOR_EACH_TOUCH(touch, line) {
        if (listed->accesses->len == MOST_ACCESSES_KEPT) break;
        LineAccess *access = access_for(listed->accesses, touch, place_of_stack(touch->frames, touch->depth));
        access->reads |= touch->loads;
        access->writes |= touch->stores;
        access->samples = MAX(access->samples, touch->samples);
        access->contended += touch->contended;
        access->samples = MAX(access->samples, access->contended);
    }
    g_ptr_array_sort(listed->accesses, by_offset_and_thread);
}

static double contended_samples(const void *line) {
    return ((const CacheLine *)line)->contended;
}

void cache_lines_summarise(const CacheLines *table, bool timed, double whole, Contention *contention) {
    g_autoptr(GPtrArray) lines = heaviest_values(table->lines, contended_samples, G_MAXUINT);
    double *const shares[SHARING_KINDS] = {&contention->unknown_share, &contention->false_share,
                                           &contention->true_share, &contention->lock_share};
    contention->line_count = lines->len;
    FOR_EACH (const CacheLine, line, lines) {
        g_autoptr(GHashTable) uses = uses_by_thread(line);
        const SharingKind kind = kind_of_line(line, uses);
        const double share = ratio(timed ? line->cycles : line->contended, whole);
        *shares[kind] += share;
        contention->contended += line->contended;
        if (line_index >= MOST_LINES_KEPT) continue;
        ContendedLine *listed = schema_append(contention->lines, &contended_line_schema);
        listed->address = line->address;
        listed->sharing = kind;
        listed->contended = line->contended;
        listed->share = share;
        listed->latency_cycles = line->timed ? line->cycles / line->timed : NAN;
        listed->threads = g_hash_table_size(uses);
        list_accesses(line, listed);
    }
}
