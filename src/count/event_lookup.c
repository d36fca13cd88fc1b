#include "count/event_lookup.h"

#include "count/generic_events.h"
#include "count/pfm.h"

#include <string.h>

static bool needs_core(const Event *event) {
    return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE ||
           event->attr.type == PERF_TYPE_RAW;
}

static void bind_to_core(const Pmus *pmus, const Pmu *core, Event *event) {
    event->core = core;
    event->attr.exclude_guest = true; /* as perf does; Apple's PMU insists on it */
    if (pmus->cores->len == 1) return;
    if (event->attr.type == PERF_TYPE_RAW)
        event->attr.type = core->type;
    else if (needs_core(event))
        event->attr.config |= (uint64_t)core->type << PERF_PMU_TYPE_SHIFT;
}

/* The terms of an event that sysfs or a catalog names for this PMU, or NULL. */
static char *terms_of(const Pmus *pmus, const Pmu *pmu, const char *name) {
    const Pmu *core = pmu->catalog ? pmu : pmus->cores->pdata[0];
    const EventDefinition *known = catalog_event(core->catalog, name);
    const bool ours = known && (known->pmu ? g_str_has_prefix(pmu->name, known->pmu) : pmu == core && pmu->listed);
    return pmu_event_file(pmu, name, "") ?: ours ? g_strdup(known->terms) : NULL;
}

static bool set_term(const Pmu *pmu, const char *term, const char *text, Event *event, GError **error) {
    if (g_str_equal(term, "percore")) return true;
    char *end = NULL;
    const uint64_t value = text ? g_ascii_strtoull(text, &end, g_ascii_strncasecmp(text, "0x", 2) == 0 ? 16 : 10) : 1;
    if (text && (*end || !g_ascii_isdigit(*text))) return fail(error, "%s needs a number, not '%s'", term, text);
    if (g_str_equal(term, "period") || g_str_equal(term, "freq")) {
        *(*term == 'p' ? &event->period : &event->frequency) = (int64_t)MIN(value, INT64_MAX);
        return true;
    }
    return pmu_set_term(pmu, term, value, &event->attr, error);
}

static bool set_terms(const Pmu *pmu, const char *terms, Event *event, GError **error) {
    g_autofree char *copy = g_strdup(terms);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *term = g_strstrip(strsep(&value, "="));
        if (*term && !set_term(pmu, term, value ? g_strstrip(value) : NULL, event, error)) return false;
    }
    return true;
}

/* One of the words between the slashes: an event's name, name=LABEL, or a term. */
static bool apply_word(const Pmus *pmus, const Pmu *pmu, const char *word, Event *event, GError **error) {
    if (g_str_has_prefix(word, "name=")) {
        g_free(event->name);
        event->name = g_shell_unquote(word + strlen("name="), NULL) ?: g_strdup(word + strlen("name="));
        return true;
    }
    if (strchr(word, '=') || pmu_has_term(pmu, word)) return set_terms(pmu, word, event, error);
    g_autofree char *terms = terms_of(pmus, pmu, word);
    g_autoptr(Event) generic = event_create(word);
    if (!terms && pmu->catalog && generic_event_encode(word, generic) && needs_core(generic)) {
        event->attr = generic->attr;
        return true;
    }
    g_autofree char *scale = pmu_event_file(pmu, word, ".scale");
    if (scale) event->scale = g_ascii_strtod(scale, NULL);
    if (!event->unit) event->unit = pmu_event_file(pmu, word, ".unit");
    return set_terms(pmu, terms ?: word, event, error);
}

static Event *event_from_terms(const Pmus *pmus, const Pmu *pmu, const char *name, const char *terms, GError **error) {
    g_autoptr(Event) event = event_create(name);
    event->attr.type = pmu->type;
    g_auto(GStrv) words = g_strsplit(terms, ",", -1);
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word) && !apply_word(pmus, pmu, *word, event, error)) return NULL;
    if (pmu->catalog) bind_to_core(pmus, pmu, event);
    return g_steal_pointer(&event);
}

static char *name_on_core(const Pmus *pmus, const Pmu *core, const char *terms, const char *as_given) {
    return pmus->cores->len > 1 ? g_strdup_printf("%s/%s/", core->name, terms) : g_strdup(as_given);
}

/* A core type that lacks the event is passed over, as long as another has it. */
static bool add_on_pmus(Pmus *pmus, GPtrArray *instances, const char *name, const char *terms, GPtrArray *events,
                        GError **error) {
    const guint before = events->len;
    g_autoptr(GError) problem = NULL;
    FOR_EACH (const Pmu, pmu, instances) {
        g_autofree char *label = pmu->catalog ? name_on_core(pmus, pmu, terms, name) : g_strdup(name);
        Event *event = event_from_terms(pmus, pmu, label, terms, problem ? NULL : &problem);
        if (event) g_ptr_array_add(events, event);
        if (pmu->catalog) continue;
        if (event) g_ptr_array_extend(event->devices, instances, NULL, NULL);
        break;
    }
    return events->len > before || fail(error, "%s", problem ? problem->message : "no such PMU");
}

bool events_from_terms(Pmus *pmus, const char *pmu, const char *terms, GPtrArray *events, GError **error) {
    g_autoptr(GPtrArray) instances = pmus_named(pmus, pmu);
    if (!instances->len) return fail(error, "this machine has no PMU named '%s'", pmu);
    if (!*terms) return fail(error, "an event or terms are needed between the slashes");
    g_autofree char *name = g_strdup_printf("%s/%s/", pmu, terms);
    return add_on_pmus(pmus, instances, name, terms, events, error);
}

static bool add_generic(Pmus *pmus, const char *name, GPtrArray *events) {
    FOR_EACH (const Pmu, core, pmus->cores) {
        g_autoptr(Event) event = event_create(name);
        if (!generic_event_encode(name, event)) return false;
        const bool on_each_core = needs_core(event);
        if (on_each_core) {
            bind_to_core(pmus, core, event);
            g_free(event->name);
            event->name = name_on_core(pmus, core, name, name);
        }
        g_ptr_array_add(events, g_steal_pointer(&event));
        if (!on_each_core) break;
    }
    return true;
}

static bool add_named(Pmus *pmus, const char *pmu, const char *name, GPtrArray *events) {
    g_autoptr(GPtrArray) instances = pmus_named(pmus, pmu);
    FOR_EACH (const Pmu, instance, instances) {
        g_autofree char *terms = terms_of(pmus, instance, name);
        if (terms) return add_on_pmus(pmus, instances, name, name, events, NULL);
    }
    return false;
}

/* uncore_imc_0 without its number. */
static char *kind_of_pmu(const char *name) {
    const char *last = strrchr(name, '_');
    return last && g_ascii_isdigit(last[1]) ? g_strndup(name, last - name) : g_strdup(name);
}

bool events_look_up(Pmus *pmus, const char *name, GPtrArray *events) {
    if (add_generic(pmus, name, events) || add_named(pmus, "cpu", name, events)) return true;
    g_autofree char *previous = NULL;
    FOR_EACH (const char, pmu, pmus->names) {
        char *kind = kind_of_pmu(pmu);
        const bool again = g_strcmp0(kind, previous) == 0;
        g_free(previous);
        previous = kind;
        if (!again && add_named(pmus, kind, name, events)) return true;
    }
    return false;
}

bool events_look_up_in_pfm(Pmus *pmus, const char *name, GPtrArray *events) {
    PfmEncoding encoding;
    if (!pfm_encode(name, &encoding)) return false;
    Event *event = event_create(name);
    event->attr = (struct perf_event_attr){
        .type = encoding.type, .config = encoding.config, .config1 = encoding.config1, .config2 = encoding.config2};
    FOR_EACH (const char, pmu, pmus->names) {
        g_autoptr(GPtrArray) instances = pmus_named(pmus, pmu);
        Pmu *first = instances->len ? instances->pdata[0] : NULL;
        if (!first || first->type != encoding.type || event->devices->len) continue;
        if (first->catalog) event->core = first;
        if (!first->catalog) g_ptr_array_add(event->devices, first);
    }
    if (encoding.in_core && !event->core) event->core = pmus->cores->pdata[0];
    g_ptr_array_add(events, event);
    return true;
}
