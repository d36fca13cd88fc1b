#include "formats/perf_data/file.h"

#include "formats/perf_data/cursor.h"
#include "symbols/elf_file.h"

enum { MOST_IDS = 1 << 21, MOST_BUILD_IDS = 1 << 20, MOST_WORDS = 1 << 12 };

static void event_destroy(void *item) {
    PerfEvent *event = item;
    g_free(event->name);
    g_free(event);
}

void perf_file_init(PerfFile *file) {
    *file = (PerfFile){.events = g_ptr_array_new_with_free_func(event_destroy),
                       .ids = g_hash_table_new(NULL, NULL),
                       .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .command = g_ptr_array_new_with_free_func(g_free),
                       .tracing = g_byte_array_new(),
                       .written_s = NAN,
                       .warnings = g_ptr_array_new_with_free_func(g_free)};
}

void perf_file_deinit(PerfFile *file) {
    g_ptr_array_unref(file->events);
    g_hash_table_unref(file->ids);
    g_hash_table_unref(file->build_ids);
    g_ptr_array_unref(file->command);
    g_byte_array_unref(file->tracing);
    g_ptr_array_unref(file->warnings);
    char *const texts[] = {file->host, file->release, file->version, file->arch, file->cpu_name};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
}

bool perf_file_add_event(PerfFile *file, PerfBytes attr, PerfWords ids, GError **error) {
    if (file->events->len == PERF_DATA_MOST_EVENTS)
        return fail(error, "it has more than %d events", PERF_DATA_MOST_EVENTS);
    if (g_hash_table_size(file->ids) + ids.count > MOST_IDS)
        return fail(error, "it has more than %d event ids", MOST_IDS);
    if (attr.size < PERF_ATTR_SIZE_VER0) return fail(error, "an event's description has only %zu bytes", attr.size);
    PerfEvent *event = g_new0(PerfEvent, 1);
    memcpy(&event->attr, attr.bytes, MIN(attr.size, sizeof event->attr));
    event->index = file->events->len;
    g_ptr_array_add(file->events, event);
    for (size_t i = 0; i < ids.count; i++) g_hash_table_insert(file->ids, GSIZE_TO_POINTER(perf_word(ids, i)), event);
    return true;
}

static PerfEvent *event_with_id(const PerfFile *file, uint64_t id) {
    return g_hash_table_lookup(file->ids, GSIZE_TO_POINTER(id));
}

/* Records that the recorder made up, for what was there before it started, have an id of 0. */
const PerfEvent *perf_file_event_of(const PerfFile *file, PerfBytes record) {
    const PerfEvent *first = file->events->len ? file->events->pdata[0] : NULL;
    if (file->events->len <= 1) return first;
    const uint64_t id = perf_record_id(&first->attr, record);
    struct perf_event_header header;
    cursor_in_record(record, &header);
    return event_with_id(file, id) ?: id && header.type == PERF_RECORD_SAMPLE ? NULL : first;
}

/* Empty text leaves what was there. */
static void set_text(char **member, PerfBytes text) {
    if (!text.size || !text.bytes[0]) return;
    g_free(*member);
    *member = g_strndup((const char *)text.bytes, strnlen((const char *)text.bytes, text.size));
}

static PerfBytes take_text(PerfCursor *cursor) {
    return cursor_bytes(cursor, cursor_u32(cursor, "text"), "text");
}

static void take_command(PerfFile *file, PerfCursor *cursor) {
    for (uint32_t left = cursor_u32(cursor, "count"); left && file->command->len < MOST_WORDS; left--) {
        const PerfBytes word = take_text(cursor);
        if (cursor->overrun) return;
        g_ptr_array_add(file->command, g_strndup((const char *)word.bytes, word.size));
    }
}

static void take_event_names(PerfFile *file, PerfCursor *cursor) {
    const uint32_t count = cursor_u32(cursor, "count"), attr_bytes = cursor_u32(cursor, "size");
    for (uint32_t i = 0; i < count && !cursor->overrun; i++) {
        cursor_bytes(cursor, attr_bytes, "events");
        const uint32_t id_count = cursor_u32(cursor, "ids");
        const PerfBytes name = take_text(cursor);
        const PerfWords ids = cursor_words(cursor, id_count, 1, "ids");
        PerfEvent *event = ids.count ? event_with_id(file, perf_word(ids, 0)) : NULL;
        if (!event && count == file->events->len) event = file->events->pdata[i];
        if (event) set_text(&event->name, name);
    }
}

static void take_build_id(PerfFile *file, PerfCursor *cursor, uint16_t misc) {
    cursor_u32(cursor, "process id");
    const PerfBytes id = cursor_bytes(cursor, offsetof(PerfBuildId, path) - offsetof(PerfBuildId, id), "build id");
    const char *path = cursor_text(cursor, "path");
    const int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (cursor->overrun || mode >= PERF_RECORD_MISC_GUEST_KERNEL) return;
    const size_t size = misc & PERF_BUILD_ID_HAS_SIZE ? id.bytes[PERF_BUILD_ID_BYTES] : PERF_BUILD_ID_BYTES;
    if (!size || g_hash_table_size(file->build_ids) == MOST_BUILD_IDS) return;
    /* Where perf found the kernel's image, it lists the kernel under the image's path. */
    const bool is_kernel = mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinu") && !strstr(path, ".ko");
    file->has_kernel_image |= is_kernel;
    g_hash_table_insert(file->build_ids, g_strdup(is_kernel ? PERF_KERNEL_PATH : path),
                        build_id_in_hex(id.bytes, MIN(size, PERF_BUILD_ID_BYTES)));
}

static void take_build_ids(PerfFile *file, PerfCursor *cursor) {
    while (cursor->left) {
        struct perf_event_header header;
        cursor_in_record((PerfBytes){cursor->at, cursor->left}, &header);
        PerfCursor entry = cursor_in_record(cursor_bytes(cursor, header.size, "build ids"), &header);
        take_build_id(file, &entry, header.misc);
        if (entry.overrun) cursor_bytes(cursor, UINT64_MAX, "build ids");
    }
}

bool perf_feature_is_read(uint64_t feature) {
    return feature >= PERF_FEATURE_TRACING && feature <= PERF_FEATURE_EVENTS;
}

bool perf_file_add_feature(PerfFile *file, uint64_t feature, PerfBytes contents, GError **error) {
    PerfCursor cursor = cursor_over(contents);
    switch (feature) {
    case PERF_FEATURE_TRACING:
        g_byte_array_append(g_byte_array_set_size(file->tracing, 0), contents.bytes, contents.size);
        break;
    case PERF_FEATURE_BUILD_IDS: take_build_ids(file, &cursor); break;
    case PERF_FEATURE_HOST: set_text(&file->host, take_text(&cursor)); break;
    case PERF_FEATURE_RELEASE: set_text(&file->release, take_text(&cursor)); break;
    case PERF_FEATURE_VERSION: set_text(&file->version, take_text(&cursor)); break;
    case PERF_FEATURE_ARCH: set_text(&file->arch, take_text(&cursor)); break;
    case PERF_FEATURE_CPU_NAME: set_text(&file->cpu_name, take_text(&cursor)); break;
    case PERF_FEATURE_COMMAND: take_command(file, &cursor); break;
    case PERF_FEATURE_EVENTS: take_event_names(file, &cursor); break;
    case PERF_FEATURE_STAT: file->from_stat = true; break;
    default: break;
    }
    return !contents.size || cursor_check(&cursor, "a part of the header", error);
}

/* The attribute gives its own size, but for the very first, which gave 0. */
static bool add_piped_event(PerfFile *file, PerfCursor *cursor, GError **error) {
    PerfCursor start = *cursor;
    cursor_u32(&start, "type");
    const PerfBytes attr = cursor_bytes(cursor, cursor_u32(&start, "size") ?: PERF_ATTR_SIZE_VER0, "attributes");
    const PerfWords ids = cursor_words(cursor, cursor->left / sizeof(uint64_t), 1, "ids");
    return cursor_check(cursor, "an event's description", error) && perf_file_add_event(file, attr, ids, error);
}

static void take_update(PerfFile *file, PerfCursor *cursor) {
    const uint64_t kind = cursor_u64(cursor, "kind");
    PerfEvent *event = event_with_id(file, cursor_u64(cursor, "event id"));
    if (event && kind == PERF_UPDATE_NAME) set_text(&event->name, cursor_bytes(cursor, cursor->left, "name"));
}

bool perf_file_add_record(PerfFile *file, PerfBytes record, GError **error) {
    struct perf_event_header header;
    PerfCursor cursor = cursor_in_record(record, &header);
    if (header.type == PERF_DATA_ATTR) return add_piped_event(file, &cursor, error);
    if (header.type == PERF_DATA_BUILD_ID) take_build_id(file, &cursor, header.misc);
    if (header.type == PERF_DATA_EVENT_UPDATE) take_update(file, &cursor);
    if (header.type == PERF_DATA_FEATURE) {
        const uint64_t feature = cursor_u64(&cursor, "kind");
        if (!cursor.overrun) return perf_file_add_feature(file, feature, (PerfBytes){cursor.at, cursor.left}, error);
    }
    return cursor_check(&cursor, "a record", error);
}

bool perf_event_is_off_cpu(const PerfEvent *event) {
    return event->name && g_str_has_prefix(event->name, PERF_OFF_CPU_EVENT);
}

bool perf_event_is_clock(const PerfEvent *event) {
    return perf_attr_is_clock(&event->attr) && !perf_event_is_off_cpu(event);
}

bool perf_event_is_named(const PerfEvent *event, const char *name) {
    const char *bare = strchr(event->name, '/') ? strchr(event->name, '/') + 1 : event->name;
    return g_str_equal(event->name, name) || (g_str_has_prefix(bare, name) && strchr(":/,", bare[strlen(name)]));
}

bool perf_event_counts_cycles(const PerfEvent *event) {
    return (event->attr.type == PERF_TYPE_HARDWARE &&
            (event->attr.config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES) ||
           perf_event_is_named(event, "cycles") || perf_event_is_named(event, "cpu-cycles");
}

bool perf_events_are_twins(const PerfEvent *one, const PerfEvent *other) {
    const char *ours = strchr(one->name, '/'), *theirs = strchr(other->name, '/');
    return one == other || (ours && theirs && g_str_equal(ours, theirs) && !g_str_equal(one->name, other->name));
}

int perf_event_rank(const PerfEvent *event) {
    return perf_event_is_off_cpu(event) ? 1 : perf_event_is_clock(event) || perf_event_counts_cycles(event) ? 3 : 2;
}
