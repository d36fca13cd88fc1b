/* Lists, groups and modifiers. */
#include "count/event.h"

#include "count/event_lookup.h"
#include "count/known_events.h"
#include "count/trace_events.h"
#include "metrics/spelling.h"

#include <string.h>

enum { MAX_EVENTS = 4096, MOST_PRECISE = 3 };

void event_append_modifiers(Event *event, const char *modifiers) {
    const char *colon = strrchr(event->name, ':'), *slash = strrchr(event->name, '/');
    const bool open = (slash && !is_probe(event->name)) || (colon && spelling_is_modifiers(colon + 1));
    char *name = g_strconcat(event->name, open ? "" : ":", modifiers, NULL);
    g_free(event->name);
    event->name = name;
}

static void apply_modifiers(Event *event, const char *modifiers) {
    struct perf_event_attr *attr = &event->attr;
    if (*modifiers) event_append_modifiers(event, modifiers);
    if (strpbrk(modifiers, "ukh")) {
        attr->exclude_user = !strchr(modifiers, 'u');
        attr->exclude_kernel = !strchr(modifiers, 'k');
        attr->exclude_hv = !strchr(modifiers, 'h');
    }
    if (strpbrk(modifiers, "GH")) {
        attr->exclude_guest = !strchr(modifiers, 'G');
        attr->exclude_host = !strchr(modifiers, 'H');
    }
    for (const char *at = modifiers; (at = strchr(at, 'p')); at++)
        attr->precise_ip = MIN(attr->precise_ip + 1, MOST_PRECISE);
    if (strchr(modifiers, 'P')) attr->precise_ip = MOST_PRECISE;
    event->most_precise = strchr(modifiers, 'P') != NULL;
    event->weak = strchr(modifiers, 'W') != NULL;
    attr->pinned = strchr(modifiers, 'D') != NULL;
    attr->exclusive = strchr(modifiers, 'e') != NULL;
    attr->exclude_idle = strchr(modifiers, 'I') != NULL;
    event->key = spelling_of(event->name).key;
    event->privilege = spelling_of(event->name).privilege;
}

/* Cuts the modifiers off the name and returns them. */
static const char *split_modifiers(char *name) {
    char *mark = strrchr(name, '/');
    if (mark && !is_probe(name) && mark != strchr(name, '/')) {
        *mark = '\0';
        return mark + 1 + (mark[1] == ':');
    }
    mark = strrchr(name, ':');
    if (!mark || !spelling_is_modifiers(mark + 1) || (is_probe(name) && *name != 'm')) return "";
    *mark = '\0';
    return mark + 1;
}

static bool add_probe(Pmus *pmus, const char *name, GPtrArray *events, GError **error) {
    g_ptr_array_add(events, event_create(name));
    return probe_encode(pmus, name, events->pdata[events->len - 1], error);
}

static bool add_on_named_pmu(Pmus *pmus, const char *name, GPtrArray *events, GError **error) {
    g_auto(GStrv) halves = g_strsplit(name, "/", 2);
    return events_from_terms(pmus, halves[0], halves[1], events, error);
}

static bool add_bare(Pmus *pmus, const char *name, GPtrArray *events, GError **error) {
    if (events_look_up(pmus, name, events)) return true;
    const char *colon = strchr(name, ':');
    g_autoptr(GPtrArray) found = events_create();
    if (colon) tracepoints_find(name, found);
    const bool traced = found->len && !((Event *)found->pdata[0])->status;
    if (!traced && events_look_up_in_pfm(pmus, name, events)) return true;
    g_autofree char *before_colon = colon ? g_strndup(name, colon - name) : NULL;
    if (!traced && colon && events_look_up(pmus, before_colon, found))
        return fail(error, "'%s' is not made of the modifiers " EVENT_MODIFIERS, colon + 1);
    if (!found->len) return fail_for_unknown_event(pmus, name, error);
    g_ptr_array_extend_and_steal(events, g_steal_pointer(&found));
    return true;
}

static bool parse_event(Pmus *pmus, const char *text, const char *group_modifiers, GPtrArray *events, GError **error) {
    g_autofree char *name = g_strdup(text);
    const guint first = events->len;
    g_autofree char *modifiers = g_strconcat(split_modifiers(name), group_modifiers, NULL);
    const bool added = *modifiers && !spelling_is_modifiers(modifiers)
                           ? fail(error, "'%s' is not made of the modifiers " EVENT_MODIFIERS, modifiers)
                       : is_probe(name)          ? add_probe(pmus, name, events, error)
                       : !strchr(name, '/')      ? add_bare(pmus, name, events, error)
                       : g_str_equal(name, text) ? fail(error, "its closing '/' is missing")
                                                 : add_on_named_pmu(pmus, name, events, error);
    if (!added) g_prefix_error(error, "%s: ", text);
    for (guint i = first; added && i < events->len; i++) apply_modifiers(events->pdata[i], modifiers);
    return added && (events->len <= MAX_EVENTS || fail(error, "at most %d events can be counted", MAX_EVENTS));
}

/* How far the first item of a list goes: to a comma that is not between slashes or braces. */
static size_t item_length(const char *list) {
    bool in_terms = false, in_braces = false;
    const char *at = list;
    for (const char *start = list; *at && (*at != ',' || in_terms || in_braces); at++) {
        if (*at == '/' && !is_probe(start)) in_terms = !in_terms;
        if (*at == '{' || *at == '}') in_braces = *at == '{';
        if (strchr("{, ", *at) && !in_terms) start = at + 1;
    }
    return at - list;
}

static bool parse_list(Pmus *pmus, const char *list, const char *group_modifiers, GPtrArray *events, GError **error);

static bool parse_group(Pmus *pmus, const char *text, GPtrArray *events, GError **error) {
    const char *start = strchr(text, '{') + 1, *end = strchr(start, '}');
    if (!end) return fail(error, "%s: its closing '}' is missing", text);
    if (strchr(start, '{')) return fail(error, "%s: groups cannot be nested", text);
    g_autofree char *members = g_strndup(start, end - start);
    const guint first = events->len;
    if (!parse_list(pmus, members, end + 1 + (end[1] == ':'), events, error)) return false;
    for (guint i = first; i < events->len; i++) ((Event *)events->pdata[i])->braces = (int)first + 1;
    return true;
}

static bool parse_list(Pmus *pmus, const char *list, const char *group_modifiers, GPtrArray *events, GError **error) {
    const guint before = events->len;
    for (const char *at = list; *(at += strspn(at, ", \t\r\n")); at += item_length(at)) {
        g_autofree char *item = g_strchomp(g_strndup(at, item_length(at)));
        if (!(strchr(item, '{') ? parse_group(pmus, item, events, error)
                                : parse_event(pmus, item, group_modifiers, events, error)))
            return false;
    }
    return events->len > before || fail(error, "a list of events is empty");
}

bool events_parse(Pmus *pmus, const char *list, GPtrArray *events, GError **error) {
    return parse_list(pmus, list, "", events, error);
}

Event *event_for_formula(Pmus *pmus, const Pmu *core, const char *name) {
    g_autofree char *bare = g_strdup(name);
    const char *modifiers = split_modifiers(bare);
    g_autoptr(GPtrArray) found = events_create();
    if (!(strchr(bare, '/') ? add_on_named_pmu(pmus, bare, found, NULL) : events_look_up(pmus, bare, found)))
        return NULL;
    FOR_EACH (Event, event, found) {
        if (event->core && event->core != core) continue;
        apply_modifiers(event, modifiers);
        return g_ptr_array_steal_index(found, event_index);
    }
    return NULL;
}
