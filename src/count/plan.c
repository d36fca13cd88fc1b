#include "count/plan.h"

#include "count/cpu_identity.h"
#include "count/needs.h"
#include "count/trial.h"
#include "linux/perf.h"

enum { RECENT_GROUPS = 8 }; /* older ones are full, and trying each again would take quadratic time */

static void group_destroy(void *record) {
    EventGroup *group = record;
    g_ptr_array_unref(group->events);
    g_free(group);
}

static GPtrArray *sets_create(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

Plan *plan_create(Pmus *pmus, bool core_wide) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){pmus,
                   machine_constants(),
                   events_create(),
                   g_ptr_array_new(),
                   g_ptr_array_new_with_free_func(group_destroy),
                   .passes = 1};
    plan->constants.core_wide = core_wide;
    return plan;
}

void plan_destroy(Plan *plan) {
    g_ptr_array_unref(plan->groups);
    g_ptr_array_unref(plan->metrics);
    g_ptr_array_unref(plan->events);
    g_free(plan);
}

Constants plan_constants(const Plan *plan) {
    Constants constants = plan->constants;
    constants.duration_time = constants.task_seconds = constants.cpu_seconds = 1;
    return constants;
}

static bool add_metric_on(Plan *plan, const Pmu *core, const MetricDefinition *metric, const char **obstacle) {
    g_autoptr(GPtrArray) candidates = events_create();
    g_autoptr(GPtrArray) sets = sets_create();
    Needs needs = {plan->pmus, core, g_intern_string(""), plan_constants(plan), plan->events, candidates};
    const bool possible = needs_of_metric(&needs, metric, sets);
    *obstacle = needs.obstacle ?: *obstacle;
    FOR_EACH (const GPtrArray, set, sets)
        FOR_EACH (Event, event, set) {
            guint index;
            if (g_ptr_array_find(candidates, event, &index))
                g_ptr_array_add(plan->events, g_ptr_array_steal_index(candidates, index));
        }
    return possible;
}

bool plan_add_metric(Plan *plan, const char *name, const char **obstacle) {
    const char *added = NULL;
    *obstacle = NULL;
    FOR_EACH (const Pmu, core, plan->pmus->cores) {
        const MetricDefinition *metric = catalog_metric(core->catalog, name);
        if (metric && add_metric_on(plan, core, metric, obstacle)) added = metric->name;
    }
    if (added) g_ptr_array_add(plan->metrics, (void *)added);
    return added;
}

/* The sets of events that meet in a formula, for each core type and privilege level that has events. */
static GPtrArray *sets_for_metrics(Plan *plan) {
    GPtrArray *sets = sets_create();
    FOR_EACH (const Event, event, plan->events) {
        bool first = event->core && !event->status;
        for (guint i = 0; first && i < event_index; i++) {
            const Event *earlier = plan->events->pdata[i];
            first = earlier->status || earlier->core != event->core || earlier->privilege != event->privilege;
        }
        if (!first) continue;
        Needs needs = {plan->pmus, event->core, event->privilege, plan_constants(plan), plan->events};
        FOR_EACH (const MetricDefinition, metric, event->core->catalog->metrics)
            if ((metric->built_in && metric->title) ||
                g_ptr_array_find_with_equal_func(plan->metrics, metric->name, g_str_equal, NULL))
                needs_of_metric(&needs, metric, sets);
    }
    return sets;
}

static const Pmu *core_of(const GPtrArray *events) {
    FOR_EACH (const Event, event, events)
        if (event->core) return event->core;
    return NULL;
}

static Event *slots_for(Plan *plan, const GPtrArray *events, const Event *share) {
    const char *key = g_intern_string("slots");
    FOR_EACH (Event, event, events)
        if (event->key == key) return event;
    FOR_EACH (Event, event, plan->events)
        if (event->key == key && event->core == share->core && event->privilege == share->privilege) return event;
    g_autofree char *name = g_strconcat("slots", *share->privilege ? ":" : "", share->privilege, NULL);
    Event *slots = event_for_formula(plan->pmus, share->core, name);
    event_check(plan->pmus, slots);
    g_ptr_array_add(plan->events, slots);
    return slots;
}

static void lead_with_slots(Plan *plan, GPtrArray *events) {
    FOR_EACH (const Event, event, events) {
        if (!event_needs_slots(event)) continue;
        Event *slots = slots_for(plan, events, event);
        g_ptr_array_remove(events, slots);
        g_ptr_array_insert(events, 0, slots);
        return;
    }
}

static EventGroup *group_add(Plan *plan, Event *const *events, guint count) {
    EventGroup *group = g_new(EventGroup, 1);
    *group = (EventGroup){g_ptr_array_new(), EVERY_PASS};
    for (guint i = 0; i < count; i++) g_ptr_array_add(group->events, events[i]);
    lead_with_slots(plan, group->events);
    g_ptr_array_add(plan->groups, group);
    return group;
}

static bool is_loose(const Event *event) {
    return event->core && !event->status && !event->braces && !event->attr.pinned && !event->attr.exclusive;
}

/* Adds the events to the group if it can take them all. */
static bool group_extend(Plan *plan, EventGroup *group, Event *const *events, guint count) {
    g_autoptr(GPtrArray) larger = g_ptr_array_copy(group->events, NULL, NULL);
    for (guint i = 0; i < count; i++)
        if (!g_ptr_array_find(larger, events[i], NULL)) g_ptr_array_add(larger, events[i]);
    lead_with_slots(plan, larger);
    if (larger->len > group->events->len && !events_fit(larger)) return false;
    g_ptr_array_unref(group->events);
    group->events = g_steal_pointer(&larger);
    return true;
}

static guint count_held(const EventGroup *group, Event *const *events, guint count) {
    guint held = 0;
    for (guint i = 0; i < count; i++) held += g_ptr_array_find(group->events, events[i], NULL);
    return held;
}

/* Puts the events in one group: of those with room, the one that has most of them already. */
static bool place_together(Plan *plan, Event *const *events, guint count) {
    for (guint held = count + 1; held--;)
        FOR_EACH (EventGroup, group, plan->groups) {
            const Event *leader = group->events->pdata[0];
            const bool worth_a_trial = held || group_index + RECENT_GROUPS >= plan->groups->len;
            if (worth_a_trial && is_loose(leader) && leader->core == events[0]->core &&
                count_held(group, events, count) == held && group_extend(plan, group, events, count))
                return true;
        }
    if (events_fit(group_add(plan, events, count)->events) || count == 1) return true;
    g_ptr_array_remove_index(plan->groups, plan->groups->len - 1);
    return false;
}

/* A set that is too large for the counters is cut into the longest pieces that fit. */
static void place_set(Plan *plan, const GPtrArray *set) {
    g_autoptr(GPtrArray) loose = g_ptr_array_new();
    FOR_EACH (Event, event, set)
        if (is_loose(event)) g_ptr_array_add(loose, event);
    for (guint start = 0, count; start < loose->len; start += count)
        for (count = loose->len - start; !place_together(plan, (Event **)loose->pdata + start, count);) count--;
}

/* The members of the same braces that can be counted, and can share a group with the first. */
static GPtrArray *companions(const Plan *plan, guint first) {
    const int braces = ((Event *)plan->events->pdata[first])->braces;
    GPtrArray *members = g_ptr_array_new();
    for (guint i = first; i < plan->events->len; i++) {
        Event *event = plan->events->pdata[i];
        const Pmu *core = core_of(members);
        if (event->braces == braces && !event->status && !event->timer &&
            (!core || !event->core || event->core == core))
            g_ptr_array_add(members, event);
    }
    return members;
}

static bool is_placed(const Plan *plan, Event *event) {
    FOR_EACH (const EventGroup, group, plan->groups)
        if (g_ptr_array_find(group->events, event, NULL)) return true;
    return false;
}

static void place_braces(Plan *plan, guint first) {
    g_autoptr(GPtrArray) members = companions(plan, first);
    for (guint i = members->len; i--;)
        if (is_placed(plan, members->pdata[i])) g_ptr_array_remove_index(members, i);
    const EventGroup *group = group_add(plan, (Event **)members->pdata, members->len);
    if (!core_of(members) || members->len == 1 || events_fit(group->events)) return;
    g_ptr_array_remove_index(plan->groups, plan->groups->len - 1);
    FOR_EACH (Event, event, members) {
        event->braces = 0;
        if (!event->weak)
            event_refuse(event, COUNT_NOT_COUNTED, "its group needs more counters than are free; :W lets it be split");
    }
}

/* Groups that the user made, and events that stand alone. */
static void place_fixed(Plan *plan) {
    /* In one core type's group, a software event would miss the time spent on the others. */
    FOR_EACH (Event, event, plan->events)
        if (!event->core && plan->pmus->cores->len > 1) event->braces = 0;
    FOR_EACH (Event, event, plan->events) {
        if (event->braces && !event->status && !event->timer && !is_placed(plan, event))
            place_braces(plan, event_index);
        if (!event->status && !is_loose(event) && !is_placed(plan, event)) group_add(plan, &event, 1);
    }
}

/* Takes the counters that pinned events will take, so that the other groups are fitted to the rest. */
static GArray *hold_pinned(const Plan *plan) {
    GArray *held = g_array_new(false, false, sizeof(int));
    FOR_EACH (Event, event, plan->events) {
        const int descriptor = event->core && event->attr.pinned && !event->status
                                   ? event_open(event, &(Opening){0, -1, .leader = -1})
                                   : -1;
        if (descriptor < 0) continue;
        perf_kernel->control(descriptor, PERF_EVENT_IOC_ENABLE, 0);
        g_array_append_val(held, descriptor);
    }
    return held;
}

static int larger_set_first(const void *a, const void *b) {
    return larger_first((*(GPtrArray *const *)a)->len, (*(GPtrArray *const *)b)->len);
}

static void place_loose(Plan *plan) {
    g_autoptr(GArray) held = hold_pinned(plan);
    g_autoptr(GPtrArray) sets = sets_for_metrics(plan);
    g_ptr_array_sort(sets, larger_set_first);
    FOR_EACH (const GPtrArray, set, sets) place_set(plan, set);
    FOR_EACH (Event, event, plan->events)
        if (is_loose(event)) place_together(plan, &event, 1);
    for (guint i = 0; i < held->len; i++) perf_kernel->close(g_array_index(held, int, i));
}

static void assign_passes(Plan *plan) {
    FOR_EACH (const Pmu, core, plan->pmus->cores) {
        int passes = 0;
        FOR_EACH (EventGroup, group, plan->groups)
            if (core_of(group->events) == core && !((Event *)group->events->pdata[0])->attr.pinned)
                group->pass = passes++;
        plan->passes = MAX(plan->passes, passes);
    }
}

void plan_arrange(Plan *plan, bool multiplex) {
    FOR_EACH (Event, event, plan->events)
        if (event->core || event_is_blind(event)) event_check(plan->pmus, event);
    place_fixed(plan);
    place_loose(plan);
    if (!multiplex) assign_passes(plan);
    FOR_EACH (EventGroup, group, plan->groups) {
        group->first_slot = plan->slots;
        plan->slots += group->events->len;
    }
}
