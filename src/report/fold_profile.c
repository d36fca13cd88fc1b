#include "report/fold_profile.h"

#include "profile/aggregator.h"
#include "symbols/function_roles.h"

enum { MOST_PLACES = 200, MOST_MODULES = 100, MOST_THREADS = 64, MOST_ACTIVITIES = 60, MOST_EXPLAINED = 4 };

#define NOTABLE_MODULE 0.02 /* of the period: a smaller one's lack of names is not worth a warning */

/* An idle CPU's samples are no program's time. */
static bool counts(const Fold *fold, const FoldedStack *stack) {
    return !stack->is_idle && fold_event(fold, stack->event)->is_main;
}

static bool is_in_kernel(const FoldedCode *code) {
    return code->address.module && module_is_kernel(code->address.module);
}

/* The innermost frame outside the kernel, or 0 if there is none. */
static size_t first_of_user(const FoldedStack *stack) {
    for (size_t i = 0; i < folded_depth(stack); i++)
        if (!is_in_kernel(folded_frame(stack, i))) return folded_frame(stack, i)->address.module ? i : 0;
    return 0;
}

/* Periods, by any pointer. */
typedef struct {
    const void *subject;
    double period;
} Sum;

typedef struct {
    GHashTable *by_subject;
    GPtrArray *all;
} Sums;

static Sums sums_create(void) {
    return (Sums){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
}

static void sums_add(Sums sums, const void *key, const void *subject, double period) {
    Sum *sum = g_hash_table_lookup(sums.by_subject, key);
    if (!sum) {
        g_ptr_array_add(sums.all, sum = g_memdup2(&(Sum){subject}, sizeof *sum));
        g_hash_table_insert(sums.by_subject, (void *)key, sum);
    }
    sum->period += period;
}

static int larger_sum_first(const void *a, const void *b) {
    return larger_first((*(Sum *const *)a)->period, (*(Sum *const *)b)->period);
}

/* Ends the adding up. The caller frees the array. */
static GPtrArray *sums_largest(Sums sums, guint most) {
    g_hash_table_unref(sums.by_subject);
    g_ptr_array_sort(sums.all, larger_sum_first);
    g_ptr_array_set_size(sums.all, MIN(sums.all->len, most));
    return sums.all;
}

static void add_hot_place(GPtrArray *places, Place *where, double period, double seconds_each) {
    *(HotPlace *)schema_append(places, &hot_place_schema) = (HotPlace){where, period * seconds_each, period};
}

static void summarise_functions(const Fold *fold, double seconds_each, Profile *profile) {
    const Sums sums = sums_create();
    FOR_EACH (const FoldedStack, stack, fold->stacks) {
        const FoldedFunction *function = folded_frame(stack, first_of_user(stack))->function;
        if (counts(fold, stack)) sums_add(sums, function, function, stack->weight.period);
    }
    g_autoptr(GPtrArray) largest = sums_largest(sums, MOST_PLACES);
    FOR_EACH (const Sum, sum, largest) {
        const FoldedFunction *function = sum->subject;
        Place *place = schema_create(&place_schema);
        place->function = g_strdup(function->symbol.name);
        place->module = g_strdup(function->library);
        place->offset = function->symbol.start;
        add_hot_place(profile->functions, place, sum->period, seconds_each);
    }
}

static void summarise_modules(const Fold *fold, double seconds_each, Profile *profile) {
    const Sums sums = sums_create();
    FOR_EACH (const FoldedStack, stack, fold->stacks)
        if (counts(fold, stack) && stack->code->address.module)
            sums_add(sums, stack->code->function->library, stack->code->address.module, stack->weight.period);
    g_autoptr(GPtrArray) largest = sums_largest(sums, MOST_MODULES);
    FOR_EACH (const Sum, sum, largest) {
        Module *module = (Module *)sum->subject;
        ModuleUse *use = schema_append(profile->modules, &module_use_schema);
        *use = (ModuleUse){.path = g_strdup(module_path(module)),
                           .build_id = g_strdup(module_build_id(module)),
                           .seconds = sum->period * seconds_each,
                           .runtime = module_is_runtime(module),
                           .generated = module_is_generated(module),
                           .problem = g_strdup(module_problem(module))};
        use->has_lines = !use->runtime && module_has_lines(module);
    }
}

static int by_thread_id(const void *a, const void *b) {
    return larger_first((*(FoldedThread *const *)b)->tid, (*(FoldedThread *const *)a)->tid);
}

static void summarise_threads(const Fold *fold, double seconds_each, Profile *profile) {
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    FOR_EACH_VALUE (FoldedThread, thread, fold->threads)
        if (thread->tid && fold_event(fold, thread->event)->is_main) g_ptr_array_add(threads, thread);
    g_ptr_array_sort(threads, by_thread_id);
    const Sums sums = sums_create();
    FOR_EACH (const FoldedThread, thread, threads) {
        sums_add(sums, GINT_TO_POINTER(thread->tid), thread, thread->weight.period);
        g_hash_table_add(processes, GINT_TO_POINTER(thread->pid));
    }
    profile->thread_count = sums.all->len;
    profile->process_count = g_hash_table_size(processes);
    g_autoptr(GPtrArray) largest = sums_largest(sums, MOST_THREADS);
    FOR_EACH (const Sum, sum, largest) {
        const FoldedThread *thread = sum->subject;
        *(ThreadUse *)schema_append(profile->threads, &thread_use_schema) =
            (ThreadUse){thread->pid, thread->tid, g_strdup(thread->name), sum->period * seconds_each, NAN};
    }
}

static void explain_missing_names(const Sum *sum, double whole, GPtrArray *warnings) {
    Module *module = (Module *)sum->subject;
    const char *problem = module ? module_problem(module) : NULL;
    const char *name = !module ? NULL : module_is_kernel(module) ? "the recorded kernel" : module_path(module);
    if (!module)
        texts_add(warnings, "%.1f%% has no names: the recording does not say what was mapped there.",
                  100 * sum->period / whole);
    else
        texts_add(warnings, "%.1f%% has no names: %s %s.", 100 * sum->period / whole, name,
                  problem ?: "has no symbols for it. Keep them in the build, or install its debug package");
}

/* Returns the share of the period that is in code without a name. */
static double warn_of_missing_names(const Fold *fold, GPtrArray *warnings) {
    const Sums sums = sums_create();
    double whole = 0, unnamed = 0;
    FOR_EACH (const FoldedStack, stack, fold->stacks) {
        if (!fold_event(fold, stack->event)->is_main) continue;
        whole += stack->weight.period;
        if (stack->code->function->symbol.name) continue;
        unnamed += stack->weight.period;
        sums_add(sums, is_in_kernel(stack->code) ? NULL : stack->code->function->library, stack->code->address.module,
                 stack->weight.period);
    }
    g_autoptr(GPtrArray) largest = sums_largest(sums, MOST_EXPLAINED);
    FOR_EACH (const Sum, sum, largest)
        if (sum->period > NOTABLE_MODULE * whole) explain_missing_names(sum, whole, warnings);
    return ratio(unnamed, whole);
}

/* Nothing ties a JIT's map to its process but the id. The user may well have brought the map along. */
static void warn_of_foreign_maps(const Fold *fold, GPtrArray *warnings) {
    bool used = false;
    FOR_EACH_VALUE (const FoldedFunction, function, fold->functions)
        used |= function->symbol.name && module_is_generated(function->code->address.module);
    if (used && recording_is_from_elsewhere(fold->recording))
        texts_add(warnings, "Generated code is named from this machine's /tmp/perf-PID.map, though the recording is of "
                            "another. The names are right only if that file came with it.");
}

void fold_summarise(const Fold *fold, double seconds_each, Run *run) {
    Profile *profile = run->profile;
    double periods[2] = {0};
    FOR_EACH (const FoldedStack, stack, fold->stacks)
        if (counts(fold, stack)) periods[stack->in_kernel] += stack->weight.period;
    run->user_s = profile->own_s = periods[0] * seconds_each;
    profile->kernel_s = periods[1] * seconds_each;
    if (run->report->has_kernel) run->kernel_s = profile->kernel_s;
    summarise_functions(fold, seconds_each, profile);
    summarise_modules(fold, seconds_each, profile);
    summarise_threads(fold, seconds_each, profile);
    run->report->unnamed_share = warn_of_missing_names(fold, run->warnings);
    warn_of_foreign_maps(fold, run->warnings);
}

/* What an address tells, worked out once. */
typedef struct {
    unsigned roles;
    const char *call; /* the system call that this function of the kernel's serves */
    bool is_fault;
    const char *line; /* interned; the same for addresses on one line of the user's; or NULL */
} Meaning;

static const char *call_served_by(const char *function) {
    static const char *const prefixes[] = {"__x64_sys_", "__arm64_sys_", "__ia32_sys_", "__se_sys_", "__do_sys_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(function, prefixes[i])) return function + strlen(prefixes[i]);
    return NULL;
}

static const Meaning *meaning_of(FoldedCode *code, GPtrArray *meanings) {
    static const char *const fault_handlers[] = {
        "asm_exc_page_fault", "exc_page_fault", "do_page_fault", "el0_da", "handle_mm_fault", NULL};
    if (code->note) return code->note;
    Meaning *meaning = code->note = g_new0(Meaning, 1);
    g_ptr_array_add(meanings, meaning);
    const char *name = code->function->symbol.name;
    if (!name) return meaning;
    if (is_in_kernel(code)) {
        meaning->call = call_served_by(name);
        meaning->is_fault = g_strv_contains(fault_handlers, name);
        return meaning;
    }
    FoldedCode *first = code->function->code;
    meaning->roles = code == first ? roles_of_code(code->address, NULL) : meaning_of(first, meanings)->roles;
    Module *module = code->address.module;
    const SourceFrame *frame = module_is_runtime(module) ? NULL : module_line(module, code->address.offset);
    g_autofree char *line = frame && frame->users_own ? g_strdup_printf("%s:%d", frame->file, frame->line) : NULL;
    meaning->line = g_intern_string(line);
    return meaning;
}

/* What a whole stack tells. */
typedef struct {
    bool is_activity;
    ActivityKind kind;
    const char *name;
    const void *line; /* the innermost of the user's, or else the function */
} Errand;

static Errand errand_of(const FoldedStack *stack, GPtrArray *meanings) {
    const char *call = NULL, *allocator = NULL, *line = NULL;
    bool is_fault = false, is_lock = false;
    for (size_t i = 0; i < folded_depth(stack); i++) {
        FoldedCode *code = folded_frame(stack, i);
        const Meaning *meaning = meaning_of(code, meanings);
        call = meaning->call ?: call;
        is_fault |= meaning->is_fault;
        is_lock |= (meaning->roles & ROLE_LOCK) != 0;
        if (meaning->roles & ROLE_ALLOCATOR) allocator = code->function->symbol.name;
        if ((line = meaning->line)) break;
    }
    const void *where = line ?: (const void *)folded_frame(stack, first_of_user(stack))->function;
    if (call)
        return (Errand){true, is_lock && g_str_equal(call, "futex") ? ACTIVITY_LOCKING : ACTIVITY_CALLING, call, where};
    if (is_fault) return (Errand){true, ACTIVITY_FAULTING, NULL, where};
    return (Errand){allocator && !stack->in_kernel, ACTIVITY_ALLOCATING, allocator, where};
}

static Place *place_of_folded(const FoldedStack *stack) {
    CodeAddress frames[RECORDING_MOST_FRAMES];
    size_t depth = 0;
    for (size_t i = first_of_user(stack); i < folded_depth(stack); i++)
        frames[depth++] = folded_frame(stack, i)->address;
    return place_of_stack(frames, depth);
}

static void add_activities(Sums sums, GPtrArray *meanings, double seconds_each, Profile *profile) {
    g_autoptr(GPtrArray) largest = sums_largest(sums, isnan(seconds_each) ? 0 : MOST_ACTIVITIES);
    FOR_EACH (const Sum, sum, largest) {
        const Errand errand = errand_of(sum->subject, meanings);
        ActivityUse *activity = schema_append(profile->activities, &activity_schema);
        activity->kind = errand.kind;
        activity->name = g_strdup(errand.name);
        activity->where = place_of_folded(sum->subject);
        activity->seconds = sum->period * seconds_each;
        activity->source = SOURCE_SAMPLED;
    }
}

void fold_summarise_lines(const Fold *fold, double seconds_each, Profile *profile) {
    g_autoptr(GPtrArray) meanings = g_ptr_array_new_with_free_func(g_free);
    const Sums lines = sums_create(), activities = sums_create();
    FOR_EACH (const FoldedStack, stack, fold->stacks) {
        if (!counts(fold, stack)) continue;
        const Errand errand = errand_of(stack, meanings);
        sums_add(lines, errand.line, stack, stack->weight.period);
        if (!errand.is_activity) continue;
        g_autofree char *key = g_strdup_printf("%d %p %s", errand.kind, errand.line, errand.name ?: "");
        sums_add(activities, g_intern_string(key), stack, stack->weight.period);
    }
    g_autoptr(GPtrArray) largest = sums_largest(lines, MOST_PLACES);
    FOR_EACH (const Sum, sum, largest)
        add_hot_place(profile->lines, place_of_folded(sum->subject), sum->period, seconds_each);
    add_activities(activities, meanings, seconds_each, profile);
    fold_clear_notes(fold);
}
