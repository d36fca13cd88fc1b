/* All of the time, by the user's own line. */
#include "profile/activity_time.h"
#include "profile/path_context.h"
#include "profile/stack_reading.h"
#include "profile/stack_time.h"

#define MOSTLY 0.4           /* of a path's time, for one call to be named for all of it */
#define LEAST_CALLEE 0.01    /* of a path's time */
#define NOTABLE_PATH 0.05    /* of the largest */
#define NOTABLE_COMMAND 0.02 /* of the CPU time */

enum { MOST_PATHS = 40, PATHS_WITH_LOOPS = 16, MOST_CALLEES = 48, MANY_PROCESSES = 4 };

typedef struct {
    const void *key;
    double seconds, own_s;
    CodeAddress code;
    const SourceFrame *frame;
    const Activity *activity;
    const StackTime *counted; /* the last that was added, so that a recursion counts once */
} Sum;

typedef struct {
    HotPath totals;
    CodeAddress owner;
    const char *label; /* for a path that is a command or a role; or NULL */
    bool is_role;
    const StackTime *heaviest;
    HotPath *described;                                                       /* or NULL */
    GHashTable *unders, *callees, *through, *callers, *commands, *activities; /* Sum, by key */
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
    GHashTable *const tables[] = {path->unders,  path->callees,  path->through,
                                  path->callers, path->commands, path->activities};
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
                   .unders = sums_create(),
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

static void add_caller(Path *path, const StackTime *time, const StackReading *reading) {
    g_autofree char *key = g_strdup_printf("%s:%d", reading->caller_frame->file, reading->caller_frame->line);
    Sum *caller = sums_add(path->callers, g_intern_string(key), time);
    caller->code = reading->caller;
    caller->frame = reading->caller_frame;
}

static void add_time(Path *path, const StackTime *time, const StackReading *reading) {
    const GPtrArray *callees = reading->callees;
    path->totals.seconds += time->seconds;
    path->totals.brief_s += time->brief ? time->seconds : 0;
    if (time->activity) add_activity(path, time);
    if (time->stack) sums_add(path->commands, time->stack->command, time);
    if (reading->caller.module) add_caller(path, time, reading);
    /* In an installed program, its exported functions above a nameless one say what that does. */
    if (reading->caller.module || !reading->users_own)
        FOR_EACH (const char, name, reading->through) sums_add(path->through, name, time);
    if (time->stack && !time->activity && !time->brief)
        path->totals.alone_s += time->stack->alone_s, path->totals.twin_s += twin_seconds(time->stack);
    if (time->stack && (!path->heaviest || time->seconds > path->heaviest->seconds)) path->heaviest = time;
    if (reading->role) sums_add(path->callees, reading->role, time);
    if (callees->len && !path->label) sums_add(path->unders, callees->pdata[0], time);
    FOR_EACH (const char, name, callees)
        sums_add(path->callees, name, time)->own_s += name_index + 1 == callees->len ? time->seconds : 0;
}

static int larger_callee_first(const void *a, const void *b) {
    return larger_first((*(Callee *const *)a)->seconds, (*(Callee *const *)b)->seconds);
}

static void list_functions(GHashTable *sums, double path_s, GPtrArray *list) {
    FOR_EACH_VALUE (const Sum, sum, sums)
        if (sum->seconds >= LEAST_CALLEE * path_s)
            *(Callee *)schema_append(list, &callee_schema) = (Callee){g_strdup(sum->key), sum->seconds, sum->own_s};
    g_ptr_array_sort(list, larger_callee_first);
    g_ptr_array_set_size(list, MIN(list->len, MOST_CALLEES));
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
    hot->caller = caller ? place_of_frame(caller->code, caller->frame) : NULL;
    hot->command = command ? g_strdup(command->key) : NULL;
    if (doing) {
        hot->call = g_strdup(doing->activity->name);
        hot->target = g_strdup(doing->activity->target);
        hot->state = g_strdup(activity_names[doing->activity->kind]);
    }
    list_functions(path->callees, seconds, hot->callees);
    list_functions(path->through, seconds, hot->through);
    hot->alone_s = path->totals.alone_s;
    hot->twin_s = path->totals.twin_s;
    hot->on_worker = path->heaviest && path->heaviest->stack->on_worker;
}

static int hotter_first(const void *a, const void *b) {
    return larger_first((*(Path *const *)a)->totals.seconds, (*(Path *const *)b)->totals.seconds);
}

static void describe_all(GHashTable *paths, Run *run) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    FOR_EACH_VALUE (Path, path, paths) g_ptr_array_add(sorted, path);
    g_ptr_array_sort(sorted, hotter_first);
    FOR_EACH (Path, path, sorted) {
        if (!path->is_role && run->hot_paths->len >= MOST_PATHS) continue;
        describe(path,
                 path->described = schema_append(path->is_role ? run->runtime_work : run->hot_paths, &hot_path_schema));
        if (path->heaviest && !path->label && run->hot_paths->len <= PATHS_WITH_LOOPS)
            describe_loops(path->described, path->heaviest->stack,
                           path->totals.seconds > NOTABLE_PATH * ((const Path *)sorted->pdata[0])->totals.seconds &&
                               run->hot_paths->len <= PATHS_WITH_GROWTH);
    }
}

void summarise_hot_paths(const Aggregator *aggregator, const Scales *scales, Run *run) {
    g_autoptr(GHashTable) paths = g_hash_table_new_full(NULL, NULL, NULL, path_destroy),
                          owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) times = stack_times(aggregator, scales);
    g_autoptr(StackReader) reader = stack_reader_create();
    const bool by_command = goes_by_command(run->processes, run->profile->own_s + run->profile->kernel_s);
    for (guint i = 0; i < times->len; i++) {
        const StackTime *time = &g_array_index(times, StackTime, i);
        const StackReading *reading = stack_read(reader, time->stack);
        Path *path = path_for(paths, time, reading, by_command);
        add_time(path, time, reading);
        g_hash_table_insert(owners, (void *)time->stack, path);
    }
    describe_all(paths, run);
    Path *path;
    for (GHashTableIter each = iterator_over(owners); g_hash_table_iter_next(&each, NULL, (void **)&path);)
        g_hash_table_iter_replace(&each, path->described);
    describe_growth(run->hot_paths, &aggregator->log, owners);
    summarise_purposes(aggregator, run->profile);
}
