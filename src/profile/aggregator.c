#include "profile/aggregator.h"

#include "symbols/function_roles.h"

#include <string.h>

#define MAX_STACK_BYTES (8 * MIB)

enum {
    MAX_TRACED_SPOTS = 60000,
    MAX_SPOTS = 90000,
    MAX_CHORES = 8000,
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

static guint chore_hash(const void *item) {
    const Chore *chore = item;
    return chore->kind + g_direct_hash(chore->stack) + 31 * g_direct_hash(chore->target) + g_direct_hash(chore->name);
}

static gboolean chore_equal(const void *a, const void *b) {
    const Chore *first = a, *second = b;
    return first->kind == second->kind && first->stack == second->stack && first->name == second->name &&
           first->target == second->target;
}

void ledger_init(Ledger *ledger, const char *focus) {
    *ledger = (Ledger){.focus = focus,
                       .spots = g_hash_table_new_full(code_hash, code_equal, (GDestroyNotify)spot_destroy, NULL),
                       .stacks = g_hash_table_new_full(stack_hash, stack_equal, g_free, NULL),
                       .chores = g_hash_table_new_full(chore_hash, chore_equal, g_free, NULL),
                       .roles = g_hash_table_new_full(code_hash, code_equal, g_free, NULL),
                       .call_numbers = g_hash_table_new_full(code_hash, code_equal, g_free, NULL)};
    program_init(&ledger->program);
}

void ledger_deinit(Ledger *ledger) {
    GHashTable *const tables[] = {ledger->spots, ledger->stacks, ledger->chores, ledger->roles, ledger->call_numbers};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    program_deinit(&ledger->program);
}

Spot *ledger_find_spot(const Ledger *ledger, CodeAddress code) {
    return g_hash_table_lookup(ledger->spots, &code);
}

Spot *ledger_spot(Ledger *ledger, CodeAddress code, bool sampled) {
    Spot *spot = ledger_find_spot(ledger, code);
    if (spot || !code.module || g_hash_table_size(ledger->spots) >= (sampled ? MAX_SPOTS : MAX_TRACED_SPOTS))
        return spot;
    spot = g_new0(Spot, 1);
    spot->code = code;
    g_hash_table_add(ledger->spots, spot);
    return spot;
}

unsigned ledger_roles(Ledger *ledger, CodeAddress code) {
    unsigned roles = GPOINTER_TO_UINT(g_hash_table_lookup(ledger->roles, &code));
    if (!roles && code.module) {
        roles = roles_of_code(code, ledger->focus) | ROLE_KNOWN;
        if (g_hash_table_size(ledger->roles) >= MAX_KNOWN_ROLES) g_hash_table_remove_all(ledger->roles);
        g_hash_table_insert(ledger->roles, g_memdup2(&code, sizeof code), GUINT_TO_POINTER(roles));
    }
    return roles & ~ROLE_KNOWN;
}

/* Where in the allocator the time goes is of no use to its caller, so those frames are dropped. */
static void read_roles(Ledger *ledger, Stack *stack) {
    size_t entry = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const unsigned roles = ledger_roles(ledger, stack->frames[i]);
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

Stack *ledger_stack(Ledger *ledger, Process *process, const Registers *registers, const uint8_t *bytes, size_t count) {
    Stack *stack = g_alloca0(sizeof *stack + DEEPEST * sizeof(CodeAddress));
    stack->depth = space_unwind(process->space, registers, bytes, count, stack->frames, ledger->focus ? DEEPEST : 48);
    read_roles(ledger, stack);
    if (ledger->focus && !(stack->roles & ROLE_FOCUS)) return NULL;
    stack->depth = CLAMP(stack->depth, 1, KEPT_DEPTH);
    Stack *known = g_hash_table_lookup(ledger->stacks, stack);
    if (!known && ledger->stack_bytes > MAX_STACK_BYTES) {
        stack->depth = 1;
        if (ledger->stack_bytes > 2 * MAX_STACK_BYTES) stack->frames[0] = (CodeAddress){0};
        known = g_hash_table_lookup(ledger->stacks, stack);
    }
    if (known) return known;
    const size_t size = sizeof *stack + stack->depth * sizeof(CodeAddress);
    ledger->stack_bytes += size;
    g_hash_table_add(ledger->stacks, known = g_memdup2(stack, size));
    return known;
}

Chore *ledger_chore(Ledger *ledger, ActivityKind kind, const char *name, const char *target, Stack *stack) {
    Chore key = {.kind = kind, .name = name, .target = target, .stack = stack};
    Chore *chore = g_hash_table_lookup(ledger->chores, &key);
    if (!chore && g_hash_table_size(ledger->chores) >= MAX_CHORES) {
        key = (Chore){.kind = kind, .name = name};
        chore = g_hash_table_lookup(ledger->chores, &key);
    }
    if (!chore) g_hash_table_add(ledger->chores, chore = g_memdup2(&key, sizeof key));
    return chore;
}

void chore_add(const Ledger *ledger, Chore *chore, pid_t tid, double time_s, double seconds) {
    chore->seconds += seconds;
    buckets_add(&chore->timeline, time_s - ledger->start_s, seconds);
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(chore->threads) && chore->threads[i] && chore->threads[i] != tid) i++;
    chore->threads[i] = tid;
}
