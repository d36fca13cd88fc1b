/* Old files, and those of a recorder that was killed, have no names for their events. */
#include "report/reader_state.h"

#include "count/generic_events.h"

#include <inttypes.h>

/* On a hybrid CPU the upper half of a generic event's config says which kind of core. */
static char *generic_name(const struct perf_event_attr *attr, const GPtrArray *countables) {
    FOR_EACH (const Countable, countable, countables) {
        g_autoptr(Event) known = event_create(countable->name);
        if (generic_event_encode(countable->name, known) && known->attr.type == attr->type &&
            known->attr.config == (attr->config & PERF_HW_EVENT_MASK))
            return g_strdup(countable->name);
    }
    return NULL;
}

static char *name_by_number(const struct perf_event_attr *attr) {
    const uint64_t config = attr->config;
    if (attr->type == PERF_TYPE_RAW) return g_strdup_printf("r%" PRIx64, config);
    if (attr->type == PERF_TYPE_TRACEPOINT) return g_strdup_printf("tracepoint-%" PRIu64, config);
    return g_strdup_printf("type=%u,config=0x%" PRIx64, attr->type, config);
}

static char *name_of(const struct perf_event_attr *attr, const GPtrArray *countables) {
    g_autofree char *bare = generic_name(attr, countables) ?: name_by_number(attr);
    const char *privilege = attr->exclude_kernel == attr->exclude_user ? "" : attr->exclude_kernel ? "u" : "k";
    return g_strdup_printf("%s%s%s%.*s", bare, *privilege || attr->precise_ip ? ":" : "", privilege,
                           (int)attr->precise_ip, "ppp");
}

void recording_name_events(Recording *recording) {
    g_autoptr(GPtrArray) countables = g_ptr_array_new_with_free_func(countable_schema.destroy);
    for (; recording->named_events < recording->file->events->len; recording->named_events++) {
        PerfEvent *event = recording->file->events->pdata[recording->named_events];
        if (event->name) continue;
        if (!countables->len) generic_events_list(countables);
        event->name = name_of(&event->attr, countables);
    }
}
