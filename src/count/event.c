#include "count/event.h"

Event *event_create(const char *name) {
    Event *event = g_new(Event, 1);
    *event = (Event){g_strdup(name), .scale = 1, .devices = g_ptr_array_new()};
    return event;
}

void event_destroy(Event *event) {
    g_ptr_array_unref(event->devices);
    g_free(event->probed);
    g_free(event->unit);
    g_free(event->name);
    g_free(event);
}

GPtrArray *events_create(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)event_destroy);
}

void event_refuse(Event *event, CountStatus status, const char *reason) {
    event->status = status;
    event->reason = g_intern_string(reason);
}

char *event_encoding(const Event *event) {
    if (event->timer) return g_strdup("timed by cpuwhy");
    const struct perf_event_attr *attr = &event->attr;
    const struct {
        const char *name;
        unsigned long long value;
    } fields[] = {{"config1", event->probed ? 0 : attr->config1},
                  {"config2", attr->config2},
                  {"exclude_user", attr->exclude_user},
                  {"exclude_kernel", attr->exclude_kernel},
                  {"exclude_hv", attr->exclude_hv},
                  {"precise_ip", attr->precise_ip},
                  {"pinned", attr->pinned}};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "type=%u config=0x%llx", attr->type, (unsigned long long)attr->config);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].value)
            g_string_append_printf(text, fields[i].value > 9 ? " %s=0x%llx" : " %s=%llu", fields[i].name,
                                   fields[i].value);
    return g_string_free(text, false);
}
