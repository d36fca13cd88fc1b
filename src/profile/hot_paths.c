/* All of the time, by the user's own line. */
#include "profile/activity_time.h"
#include "profile/stack_reading.h"
#include "profile/stack_time.h"

#define MOSTLY 0.4           /* of a path's time, for one call to be named for all of it */
#define LEAST_CALLEE 0.01    /* of a path's time */
#define NOTABLE_COMMAND 0.02 /* of the CPU time */

enum { MOST_PATHS = 40, MOST_CALLEES = 48, MANY_PROCESSES = 4 };

typedef struct {
    const void *key;
    double seconds, own_s;
    CodeAddress code;
    const Activity *activity;
    const StackTime *counted; /* the last that was added, so that a recursion counts once */
} Sum;

typedef struct {
    HotPath totals;
    CodeAddress owner;
    const char *label; /* for a path that is a command or a role; or NULL */
    bool is_role;
    GHashTable *unders, *callees, *callers, *commands, *activities; /* Sum, by key */
} Path;

static GHashTable *sums_create(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static Sum *sums_add(GHashTable *sums, const void *key, const StackTime *time) {
    Sum *sum = g_hash_table_lookup(sums, key);
    if (!sum) g_hash_table_insert(sums, (void *)key, sum = g_memdup2(&(Sum){key}, sizeof *sum));
    if (sum->counted != time) sum->seconds += time->seconds;
    sum->counted = time;
    return sum;
}

/* NULL unless it has at least that much. */
static const Sum *largest_of(GHashTable *sums, double least_s) {
    const Sum *largest = NULL;
    FOR_EACH_VALUE (const Sum, sum, sums)
        if (sum->seconds >= least_s && (!largest || sum->seconds > largest->seconds)) largest = sum;
    return largest;
}

static void path_destroy(void *item) {
    Path *path = item;
    GHashTable *const tables[] = {path->unders, path->callees, path->callers, path->commands, path->activities};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    g_free(path);
}

/* In a build or a pipeline of programs that the user only runs, their functions say less than their names. */
static bool goes_by_command(const GPtrArray *processes, double cpu_s) {
    int64_t notable = 0;
    FOR_EACH (const ProcessUse, use, processes)
        if (use->cpu_s > NOTABLE_COMMAND * cpu_s) notable += use->executed ? MIN(use->count, MANY_PROCESSES) : 1;
    const ProcessUse *first = processes->len ? processes->pdata[0] : NULL;
    return notable > 1 && (first->executed || first->cpu_s < 0.9 * cpu_s);
}

static Path *path_for(GHashTable *paths, const StackTime *time, const StackReading *reading, bool by_command) {
    const char *command = time->stack && *time->stack->command ? time->stack->command : NULL;
    const char *label = reading->users_own ? NULL : reading->role ?: (by_command || time->brief) ? command : NULL;
    Path *path = g_hash_table_lookup(paths, label ?: reading->key);
    if (path) return path;
    path = g_new(Path, 1);
    *path = (Path){.owner = reading->owner,
                   .label = label,
                   .is_role = label && label == reading->role,
                   sums_create(),
                   sums_create(),
                   sums_create(),
                   sums_create(),
                   sums_create()};
    g_hash_table_insert(paths, (void *)(label ?: reading->key), path);
    return path;
}

static void add_activity(Path *path, const StackTime *time) {
    const Activity *activity = time->activity;
    g_autofree char *key = g_strdup_printf("%d %p %p", activity->kind, activity->name, activity->target);
    sums_add(path->activities, g_intern_string(key), time)->activity = activity;
    *(activity_is_in_kernel(activity) ? &path->totals.kernel_s : &path->totals.waiting_s) += time->seconds;
}

static void add_time(Path *path, const StackTime *time, const StackReading *reading) {
    const GPtrArray *callees = reading->callees;
    path->totals.seconds += time->seconds;
    path->totals.brief_s += time->brief ? time->seconds : 0;
    if (time->activity) add_activity(path, time);
    if (time->stack) sums_add(path->commands, time->stack->command, time);
    if (reading->caller.module) sums_add(path->callers, reading->caller_key, time)->code = reading->caller;
    if (reading->role) sums_add(path->callees, reading->role, time);
    if (callees->len && !path->label) sums_add(path->unders, callees->pdata[0], time);
    FOR_EACH (const char, name, callees)
        sums_add(path->callees, name, time)->own_s += name_index + 1 == callees->len ? time->seconds : 0;
}

static int larger_callee_first(const void *a, const void *b) {
    return larger_first((*(Callee *const *)a)->seconds, (*(Callee *const *)b)->seconds);
}

static void list_callees(const Path *path, HotPath *hot) {
    FOR_EACH_VALUE (const Sum, sum, path->callees)
        if (sum->seconds >= LEAST_CALLEE * hot->seconds)
            *(Callee *)schema_append(hot->callees, &callee_schema) =
                (Callee){g_strdup(sum->key), sum->seconds, sum->own_s};
    g_ptr_array_sort(hot->callees, larger_callee_first);
    g_ptr_array_set_size(hot->callees, MIN(hot->callees->len, MOST_CALLEES));
}

static Place *place_of_path(const Path *path) {
    if (!path->label && !path->owner.module) return NULL;
    Place *place = path->label ? schema_create(&place_schema) : place_of_code(path->owner);
    Symbol function;
    if (path->label) place->function = g_strdup(path->label);
    if (!path->label && !place->file && module_function(path->owner.module, path->owner.offset, &function))
        place->offset = function.start;
    return place;
}

static void describe(const Path *path, HotPath *hot) {
    const double seconds = hot->seconds = path->totals.seconds;
    hot->kernel_s = path->totals.kernel_s;
    hot->waiting_s = path->totals.waiting_s;
    hot->brief_s = path->totals.brief_s;
    hot->where = place_of_path(path);
    const Sum *under = largest_of(path->unders, MOSTLY * seconds),
              *caller = largest_of(path->callers, MOSTLY * seconds);
    const Sum *command = largest_of(path->commands, 0), *doing = largest_of(path->activities, MOSTLY * seconds);
    hot->under = under ? g_strdup(under->key) : NULL;
    hot->caller = caller ? place_of_code(caller->code) : NULL;
    hot->command = command ? g_strdup(command->key) : NULL;
    if (doing) {
        hot->call = g_strdup(doing->activity->name);
        hot->target = g_strdup(doing->activity->target);
        hot->state = g_strdup(activity_names[doing->activity->kind]);
    }
    list_callees(path, hot);
}

static int hotter_first(const void *a, const void *b) {
    return larger_first((*(Path *const *)a)->totals.seconds, (*(Path *const *)b)->totals.seconds);
}

void summarise_hot_paths(const Aggregator *aggregator, const Scales *scales, Run *run) {
    g_autoptr(GHashTable) paths = g_hash_table_new_full(NULL, NULL, NULL, path_destroy);
    g_autoptr(GArray) times = stack_times(aggregator, scales);
    g_autoptr(StackReader) reader = stack_reader_create();
    const bool by_command = goes_by_command(run->processes, run->profile->own_s + run->profile->kernel_s);
    for (guint i = 0; i < times->len; i++) {
        const StackTime *time = &g_array_index(times, StackTime, i);
        const StackReading *reading = stack_read(reader, time->stack);
        add_time(path_for(paths, time, reading, by_command), time, reading);
    }
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    FOR_EACH_VALUE (Path, path, paths) g_ptr_array_add(sorted, path);
    g_ptr_array_sort(sorted, hotter_first);
    FOR_EACH (const Path, path, sorted)
        if (path->is_role || run->hot_paths->len < MOST_PATHS)
            describe(path, schema_append(path->is_role ? run->runtime_work : run->hot_paths, &hot_path_schema));
}
