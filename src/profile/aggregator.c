#include "profile/aggregator.h"

#include "symbols/function_roles.h"

#include <string.h>

#define MAX_STACK_BYTES (8 * MIB)

enum {
    MAX_TRACED_INSTRUCTIONS = 60000,
    MAX_INSTRUCTIONS = 90000,
    MAX_ACTIVITIES = 8000,
    MAX_KNOWN_ROLES = 200000,
    DEEPEST = 256,
};

static guint stack_hash(const void *item) {
    const Stack *stack = item;
    guint hash = stack->roles;
    for (size_t i = 0; i < stack->depth; i++) hash = hash * 31 + code_hash(&stack->frames[i]);
    return hash;
}

static gboolean stack_equal(const void *a, const void *b) {
    const Stack *first = a, *second = b;
    return first->depth == second->depth && first->roles == second->roles &&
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
    *aggregator = (Aggregator){
        .focus = focus,
        .instructions = g_hash_table_new_full(code_hash, code_equal, (GDestroyNotify)instruction_destroy, NULL),
        .stacks = g_hash_table_new_full(stack_hash, stack_equal, g_free, NULL),
        .activities = g_hash_table_new_full(activity_hash, activity_equal, g_free, NULL),
        .roles = g_hash_table_new_full(code_hash, code_equal, g_free, NULL),
        .call_numbers = g_hash_table_new_full(code_hash, code_equal, g_free, NULL)};
    program_init(&aggregator->program);
    aggregator->walker = stack_walker_create(aggregator->program.modules);
}

void aggregator_deinit(Aggregator *aggregator) {
    GHashTable *const tables[] = {aggregator->instructions, aggregator->stacks, aggregator->activities,
                                  aggregator->roles, aggregator->call_numbers};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    program_deinit(&aggregator->program);
    stack_walker_destroy(aggregator->walker);
}

InstructionStats *aggregator_find_instruction(const Aggregator *aggregator, CodeAddress code) {
    return g_hash_table_lookup(aggregator->instructions, &code);
}

InstructionStats *aggregator_instruction(Aggregator *aggregator, CodeAddress code, bool sampled) {
    InstructionStats *stats = aggregator_find_instruction(aggregator, code);
    if (stats || !code.module ||
        g_hash_table_size(aggregator->instructions) >= (sampled ? MAX_INSTRUCTIONS : MAX_TRACED_INSTRUCTIONS))
        return stats;
    stats = g_new0(InstructionStats, 1);
    stats->code = code;
    g_hash_table_add(aggregator->instructions, stats);
    return stats;
}

unsigned aggregator_roles(Aggregator *aggregator, CodeAddress code) {
    unsigned roles = GPOINTER_TO_UINT(g_hash_table_lookup(aggregator->roles, &code));
    if (!roles && code.module) {
        roles = roles_of_code(code, aggregator->focus) | ROLE_KNOWN;
        if (g_hash_table_size(aggregator->roles) >= MAX_KNOWN_ROLES) g_hash_table_remove_all(aggregator->roles);
        g_hash_table_insert(aggregator->roles, g_memdup2(&code, sizeof code), GUINT_TO_POINTER(roles));
    }
    return roles & ~ROLE_KNOWN;
}

/* Where in the allocator the time goes is of no use to its caller, so those frames are dropped. */
static void read_roles(Aggregator *aggregator, Stack *stack) {
    size_t entry = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const unsigned roles = aggregator_roles(aggregator, stack->frames[i]);
        if (roles & (ROLE_ALLOCATOR | ROLE_LOCK)) entry = i;
        stack->roles |= roles;
    }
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

Stack *aggregator_stack(Aggregator *aggregator, Thread *thread, const Registers *registers, const uint8_t *bytes,
                        size_t count, const uint64_t *links, size_t link_count) {
    Stack *stack = g_alloca0(sizeof *stack + DEEPEST * sizeof(CodeAddress));
    uint64_t frames[DEEPEST];
    StackWalk walk = {.blocked = registers->known == 1U << register_roles.stack_pointer,
                      .unwinder = unwinder_begin(thread->process->space, registers, bytes, count),
                      .links = links,
                      .link_count = link_count,
                      .frames = frames,
                      .capacity = DEEPEST};
    walk.still = walk.blocked;
    stack_walk(aggregator->walker, thread, &walk);
    for (size_t i = 0; i < walk.depth; i++)
        stack->frames[stack->depth++] = space_code(thread->process->space, frames[i]);
    read_roles(aggregator, stack);
    if (aggregator->focus && !(stack->roles & ROLE_FOCUS)) return NULL;
    stack->depth = CLAMP(stack->depth, 1, KEPT_DEPTH);
    Stack *known = g_hash_table_lookup(aggregator->stacks, stack);
    if (!known && aggregator->stack_bytes > MAX_STACK_BYTES) {
        stack->depth = 1;
        if (aggregator->stack_bytes > 2 * MAX_STACK_BYTES) stack->frames[0] = (CodeAddress){0};
        known = g_hash_table_lookup(aggregator->stacks, stack);
    }
    if (known) return known;
    const size_t size = sizeof *stack + stack->depth * sizeof(CodeAddress);
    aggregator->stack_bytes += size;
    g_hash_table_add(aggregator->stacks, known = g_memdup2(stack, size));
    return known;
}

Activity *aggregator_activity(Aggregator *aggregator, ActivityKind kind, const char *name, const char *target,
                              Stack *stack) {
    Activity key = {.kind = kind, .name = name, .target = target, .stack = stack};
    Activity *activity = g_hash_table_lookup(aggregator->activities, &key);
    if (!activity && g_hash_table_size(aggregator->activities) >= MAX_ACTIVITIES) {
        key = (Activity){.kind = kind, .name = name};
        activity = g_hash_table_lookup(aggregator->activities, &key);
    }
    if (!activity) g_hash_table_add(aggregator->activities, activity = g_memdup2(&key, sizeof key));
    return activity;
}

void activity_add(const Aggregator *aggregator, Activity *activity, pid_t tid, double time_s, double seconds) {
    activity->seconds += seconds;
    buckets_add(&activity->timeline, time_s - aggregator->start_s, seconds);
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(activity->threads) && activity->threads[i] && activity->threads[i] != tid) i++;
    activity->threads[i] = tid;
}
