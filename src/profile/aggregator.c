#include "profile/aggregator.h"

#include "linux/syscalls.h"

#include <string.h>

#define MAX_STACK_BYTES (32 * MIB)

enum { MAX_ACTIVITIES = 40000, DEEPEST = 1024, DEPTH_WHEN_FULL = 8, MOST_WRAPPERS = 5 };

static guint stack_hash(const void *item) {
    const Stack *stack = item;
    guint hash = stack->roles + g_direct_hash(stack->command);
    for (size_t i = 0; i < stack->depth; i++) hash = hash * 31 + code_hash(&stack->frames[i]);
    return hash;
}

static gboolean stack_equal(const void *a, const void *b) {
    const Stack *first = a, *second = b;
    return first->depth == second->depth && first->roles == second->roles && first->command == second->command &&
           memcmp(first->frames, second->frames, first->depth * sizeof(CodeAddress)) == 0;
}

static guint activity_hash(const void *item) {
    const Activity *activity = item;
    return activity->kind + g_direct_hash(activity->stack) + 31 * g_direct_hash(activity->target) +
           g_direct_hash(activity->name);
}

static gboolean activity_equal(const void *a, const void *b) {
    const Activity *first = a, *second = b;
    return first->kind == second->kind && first->stack == second->stack && first->name == second->name &&
           first->target == second->target;
}

void aggregator_init(Aggregator *aggregator, const char *focus) {
    *aggregator = (Aggregator){.focus = focus,
                               .instructions = instruction_table_create(),
                               .stacks = g_hash_table_new_full(stack_hash, stack_equal, g_free, NULL),
                               .activities = g_hash_table_new_full(activity_hash, activity_equal, g_free, NULL),
                               .roles = role_cache_create(focus),
                               .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_use_schema.destroy)};
}

void aggregator_deinit(Aggregator *aggregator) {
    GHashTable *const tables[] = {aggregator->instructions, aggregator->stacks, aggregator->activities,
                                  aggregator->threads};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    sample_log_clear(&aggregator->log);
    role_cache_destroy(aggregator->roles);
}

/* Where in the allocator the time goes is of no use to its caller, so those frames are dropped. */
static void read_roles(Aggregator *aggregator, Stack *stack) {
    size_t entry = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const unsigned roles = role_cache_find(aggregator->roles, stack->frames[i]);
        if (roles & (ROLE_ALLOCATOR | ROLE_LOCK)) entry = i;
        stack->roles |= roles;
    }
    if ((stack->roles & (ROLE_OPENMP | ROLE_LOCK)) == ROLE_OPENMP &&
        role_cache_find(aggregator->roles, stack->frames[0]) & ROLE_OPENMP)
        stack->roles |= ROLE_BARRIER;
    Symbol function;
    if (!(stack->roles & (ROLE_ALLOCATOR | ROLE_LOCK)) ||
        !module_function(stack->frames[entry].module, stack->frames[entry].offset, &function))
        return;
    stack->entry = g_intern_string(function.name);
    if (!(stack->roles & ROLE_ALLOCATOR)) return;
    stack->depth -= entry;
    memmove(stack->frames, stack->frames + entry, stack->depth * sizeof(CodeAddress));
    stack->frames[0].offset = function.start;
}

/* Go makes all its calls from one instruction, through functions that are named after them. */
static int64_t call_number_of(const Stack *stack) {
    static const char prefix[] = "syscall.";
    for (size_t i = 1; i < MIN(stack->depth, MOST_WRAPPERS); i++) {
        Symbol function;
        if (!stack->frames[i].module || !module_function(stack->frames[i].module, stack->frames[i].offset, &function) ||
            !function.name || !g_str_has_prefix(function.name, prefix))
            continue;
        const int64_t number = syscall_number(function.name + strlen(prefix));
        if (number >= 0) return number;
    }
    return UNKNOWN;
}

Stack *aggregator_stack(Aggregator *aggregator, const char *command, const CodeAddress *frames, size_t depth) {
    depth = MIN(depth, DEEPEST);
    Stack *stack = g_alloca0(sizeof *stack + depth * sizeof *frames);
    *stack = (Stack){.command = g_intern_string(command), .depth = depth};
    if (depth) memcpy(stack->frames, frames, depth * sizeof *frames);
    read_roles(aggregator, stack);
    if (aggregator->focus && !(stack->roles & ROLE_FOCUS)) return NULL;
    stack->depth = MIN(stack->depth, KEPT_DEPTH);
    Stack *known = g_hash_table_lookup(aggregator->stacks, stack);
    if (!known && aggregator->stack_bytes > MAX_STACK_BYTES) {
        stack->depth = aggregator->stack_bytes > 2 * MAX_STACK_BYTES ? 0 : MIN(stack->depth, DEPTH_WHEN_FULL);
        known = g_hash_table_lookup(aggregator->stacks, stack);
    }
    if (known) return known;
    stack->call_number = call_number_of(stack);
    const size_t size = sizeof *stack + stack->depth * sizeof(CodeAddress);
    aggregator->stack_bytes += size;
    g_hash_table_add(aggregator->stacks, known = g_memdup2(stack, size));
    return known;
}

Stack *aggregator_stack_in(Aggregator *aggregator, Process *process, const uint64_t *addresses, size_t depth) {
    CodeAddress frames[DEEPEST];
    depth = MIN(depth, DEEPEST);
    for (size_t i = 0; i < depth; i++) frames[i] = space_code(process->space, addresses[i]);
    return aggregator_stack(aggregator, process_name(process), frames, depth);
}

Activity *aggregator_activity(Aggregator *aggregator, ActivityKind kind, const char *name, const char *target,
                              Stack *stack) {
    aggregator->lock_calls += kind == ACTIVITY_LOCKING;
    Activity key = {.kind = kind, .name = name, .target = target, .stack = stack};
    Activity *activity = g_hash_table_lookup(aggregator->activities, &key);
    if (!activity && g_hash_table_size(aggregator->activities) >= MAX_ACTIVITIES) {
        key = (Activity){.kind = kind, .name = name};
        activity = g_hash_table_lookup(aggregator->activities, &key);
    }
    if (!activity) g_hash_table_add(aggregator->activities, activity = g_memdup2(&key, sizeof key));
    return activity;
}

void activity_add(const Aggregator *aggregator, Activity *activity, pid_t tid, double from_s, double to_s,
                  double seconds) {
    activity->seconds += seconds;
    buckets_spread(&activity->timeline, from_s - aggregator->start_s, to_s - aggregator->start_s, seconds);
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(activity->threads) && activity->threads[i] && activity->threads[i] != tid) i++;
    activity->threads[i] = tid;
}
