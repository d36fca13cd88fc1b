#include "report/fold_profile.h"

#include "report/kernel_frames.h"

enum { MOST_THREADS = 64, MOST_EXPLAINED = 4 };

#define NOTABLE_MODULE 0.02 /* of the period: a smaller one's lack of names is not worth a warning */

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

/* An interpreter's own functions matter little below a line of the script. */
static bool is_below_script(const FoldedStack *stack) {
    Module *module = stack->code->address.module;
    for (size_t i = 1; module && i < folded_depth(stack); i++) {
        const Module *caller = folded_frame(stack, i)->address.module;
        if (caller && module_is_source(caller)) return !code_is_in_kernel(stack->code) && module_is_runtime(module);
    }
    return false;
}

/* Returns the share of the period that is in code without a name. */
static double warn_of_missing_names(const Fold *fold, GPtrArray *warnings) {
    const Sums sums = sums_create();
    double whole = 0, unnamed = 0;
    FOR_EACH (const FoldedStack, stack, fold->stacks) {
        if (!fold_event(fold, stack->event)->is_main) continue;
        whole += stack->weight.period;
        if (stack->code->function->symbol.name || is_below_script(stack)) continue;
        unnamed += stack->weight.period;
        sums_add(sums, code_is_in_kernel(stack->code) ? NULL : stack->code->function->library,
                 stack->code->address.module, stack->weight.period);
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
        if (fold_is_programs(fold, stack)) periods[stack->in_kernel] += stack->weight.period;
    run->user_s = profile->own_s = periods[0] * seconds_each;
    profile->kernel_s = periods[1] * seconds_each;
    if (run->report->has_kernel) run->kernel_s = profile->kernel_s;
    summarise_threads(fold, seconds_each, profile);
    run->report->unnamed_share = warn_of_missing_names(fold, run->warnings);
    warn_of_foreign_maps(fold, run->warnings);
}
