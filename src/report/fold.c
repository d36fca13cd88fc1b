#include "report/fold.h"

#include "sim/instruction_stats.h"
#include "symbols/names.h"

#include <inttypes.h>

enum { RECENT_CODES = 1 << 14 };

/* What each costs by the time it has been named and put in a row. */
enum { BYTES_A_CODE = 256, BYTES_A_STACK = 256, BYTES_A_FRAME = 2 * sizeof(void *) };

#define STACK_KEY_BYTES offsetof(FoldedStack, weight)
#define THREAD_KEY_BYTES offsetof(FoldedThread, name)

static guint stack_hash(const void *stack) {
    return hash_of_words(stack, STACK_KEY_BYTES);
}

static gboolean stack_equal(const void *a, const void *b) {
    return memcmp(a, b, STACK_KEY_BYTES) == 0;
}

static guint thread_hash(const void *thread) {
    return hash_of_words(thread, THREAD_KEY_BYTES);
}

static gboolean thread_equal(const void *a, const void *b) {
    return memcmp(a, b, THREAD_KEY_BYTES) == 0;
}

static size_t callers_bytes(size_t depth) {
    return sizeof(FoldedCallers) + depth * sizeof(FoldedCode *);
}

static guint callers_hash(const void *callers) {
    return ((const FoldedCallers *)callers)->hash;
}

static gboolean callers_equal(const void *a, const void *b) {
    const FoldedCallers *one = a, *other = b;
    return one->depth == other->depth && memcmp(one, other, callers_bytes(one->depth)) == 0;
}

static guint function_hash(const void *key) {
    const FoldedFunction *function = key;
    return g_direct_hash(function->library) ^ g_int64_hash(&function->symbol.start);
}

static gboolean function_equal(const void *a, const void *b) {
    const FoldedFunction *one = a, *other = b;
    return one->library == other->library && one->symbol.start == other->symbol.start &&
           g_strcmp0(one->symbol.name, other->symbol.name) == 0;
}

Fold *fold_create(Recording *recording, unsigned keys, bool with_stacks) {
    const Fold fold = {.recording = recording,
                       .keys = keys,
                       .with_stacks = with_stacks,
                       .events = g_array_new(false, true, sizeof(FoldedEvent)),
                       .stacks = g_ptr_array_new_with_free_func(g_free),
                       .threads = g_hash_table_new_full(thread_hash, thread_equal, g_free, NULL),
                       .stack_set = g_hash_table_new(stack_hash, stack_equal),
                       .callers = g_hash_table_new_full(callers_hash, callers_equal, g_free, NULL),
                       .codes = g_hash_table_new_full(code_hash, code_equal, g_free, NULL),
                       .functions = g_hash_table_new_full(function_hash, function_equal, g_free, NULL),
                       .recent_codes = g_new0(FoldedCode *, RECENT_CODES),
                       .scratch = g_malloc(callers_bytes(RECORDING_MOST_FRAMES))};
    return g_memdup2(&fold, sizeof fold);
}

void fold_destroy(Fold *fold) {
    GHashTable *const tables[] = {fold->threads, fold->stack_set, fold->callers, fold->codes, fold->functions};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    g_array_unref(fold->events);
    g_ptr_array_unref(fold->stacks);
    g_free(fold->recent_codes);
    g_free(fold->scratch);
    g_free(fold);
}

FoldedEvent *fold_event(const Fold *fold, const PerfEvent *event) {
    if (event->index >= fold->events->len) g_array_set_size(fold->events, recording_file(fold->recording)->events->len);
    return &g_array_index(fold->events, FoldedEvent, event->index);
}

bool fold_is_programs(const Fold *fold, const FoldedStack *stack) {
    return !stack->is_idle && fold_event(fold, stack->event)->is_main;
}

/* The member of the set that equals `wanted`, which is copied in if there is none. */
static void *intern(Fold *fold, GHashTable *set, const void *wanted, size_t size, size_t cost) {
    void *member = g_hash_table_lookup(set, wanted);
    if (member) return member;
    g_hash_table_add(set, member = g_memdup2(wanted, size));
    recording_spend(fold->recording, cost);
    return member;
}

/* This runs for every frame of every sample, so a cache stands before the table. */
static inline FoldedCode *code_at(Fold *fold, CodeAddress address) {
    if (!address.module) address.offset = 0;
    FoldedCode **recent = &fold->recent_codes[(address.offset ^ (uintptr_t)address.module >> 4) % RECENT_CODES];
    if (!*recent || (*recent)->address.offset != address.offset || (*recent)->address.module != address.module)
        *recent = intern(fold, fold->codes, &(FoldedCode){address}, sizeof(FoldedCode), BYTES_A_CODE);
    return *recent;
}

static const FoldedCallers *intern_scratch(Fold *fold, size_t depth) {
    FoldedCallers *wanted = fold->scratch;
    wanted->depth = depth;
    wanted->hash = hash_of_words(wanted->frames, depth * sizeof(FoldedCode *));
    return intern(fold, fold->callers, wanted, callers_bytes(depth), depth * BYTES_A_FRAME);
}

static const FoldedCallers *callers_of(Fold *fold, const RecordedSample *sample) {
    size_t depth = 1;
    const CodeAddress *frames = fold->with_stacks ? recording_stack(fold->recording, sample, &depth) : NULL;
    for (size_t i = 1; i < depth; i++) fold->scratch->frames[i - 1] = code_at(fold, frames[i]);
    return intern_scratch(fold, depth - 1);
}

static FoldedThread *thread_of(Fold *fold, const RecordedSample *sample) {
    const FoldedThread wanted = {sample->event, sample->thread->process->pid, sample->thread->tid};
    if (!fold->last_thread || !thread_equal(fold->last_thread, &wanted))
        fold->last_thread = intern(fold, fold->threads, &wanted, sizeof wanted, BYTES_A_STACK);
    FoldedThread *thread = fold->last_thread;
    const char *name = *sample->thread->name ? sample->thread->name : "[unknown]";
    if (!thread->name || strcmp(thread->name, name) != 0) thread->name = recording_intern(fold->recording, name);
    return thread;
}

static FoldedStack *add_stack(Fold *fold, GHashTable *set, GPtrArray *stacks, const FoldedStack *wanted,
                              Weight weight) {
    const guint known = g_hash_table_size(set);
    FoldedStack *stack = intern(fold, set, wanted, sizeof *wanted, BYTES_A_STACK);
    if (g_hash_table_size(set) > known) g_ptr_array_add(stacks, stack);
    weight_add(&stack->weight, weight);
    return stack;
}

static void fold_sample(void *state, const RecordedSample *sample) {
    Fold *fold = state;
    const Weight weight = {1, MIN(sample->period, (uint64_t)JSON_MAX_INTEGER)};
    FoldedThread *thread = thread_of(fold, sample);
    const FoldedStack stack = {.event = sample->event,
                               .code = code_at(fold, sample->code),
                               .callers = callers_of(fold, sample),
                               .thread = fold->keys & (1 << BY_THREAD | 1 << BY_PROCESS) ? thread : NULL,
                               .command = fold->keys & 1 << BY_COMMAND ? thread->name : NULL,
                               .cpu = fold->keys & 1 << BY_CPU ? sample->record->cpu : -1,
                               .in_kernel = sample->in_kernel,
                               .is_idle = thread->tid == 0};
    fold->last_stack = add_stack(fold, fold->stack_set, fold->stacks, &stack, weight);
    weight_add(&thread->weight, weight);
    FoldedEvent *event = fold_event(fold, sample->event);
    weight_add(&event->weight, weight);
    event->squared_periods += (double)weight.period * weight.period;
    event->has_stacks |= stack.callers->depth > 0;
    event->has_cpus |= sample->record->cpu >= 0;
}

const RecordingVisitor fold_visitor = {.sample = fold_sample};

static const char *label_of(const FoldedFunction *function) {
    const Symbol *symbol = &function->symbol;
    if (symbol->linker_name && !name_is_mangled(symbol->linker_name)) return precise_name(symbol->linker_name);
    if (symbol->name || !symbol->size) return symbol->name ?: "[unknown]";
    g_autofree char *place = g_strdup_printf("%s+0x%" PRIx64, basename(function->library), symbol->start);
    return g_intern_string(place);
}

static FoldedFunction *function_at(Fold *fold, FoldedCode *code) {
    Module *module = code->address.module;
    FoldedFunction wanted = {.library = g_intern_string(module ? module_path(module) : "[unknown]"), .code = code};
    if (module) module_function(module, code->address.offset, &wanted.symbol);
    FoldedFunction *function = intern(fold, fold->functions, &wanted, sizeof wanted, 0);
    if (!function->label) function->label = label_of(function);
    if (code->address.offset < function->code->address.offset) function->code = code;
    return function;
}

/* A C++ or Rust name is short, unless it takes its parameters or template arguments to tell it from another. */
static void tell_namesakes_apart(Fold *fold) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    FOR_EACH_VALUE (FoldedFunction, function, fold->functions) {
        const char *linker_name = function->symbol.linker_name;
        if (!linker_name || !name_is_mangled(linker_name)) continue;
        FoldedFunction *other = g_hash_table_lookup(by_name, function->symbol.name);
        if (!other) g_hash_table_insert(by_name, (void *)function->symbol.name, function);
        if (!other || g_str_equal(other->symbol.linker_name, linker_name)) continue;
        if (other->label == other->symbol.name) other->label = precise_name(other->symbol.linker_name);
        function->label = precise_name(linker_name);
    }
}

void fold_name_functions(Fold *fold) {
    FOR_EACH_VALUE (FoldedCode, code, fold->codes) code->function = function_at(fold, code);
    tell_namesakes_apart(fold);
}

void fold_clear_notes(const Fold *fold) {
    FOR_EACH_VALUE (FoldedCode, code, fold->codes) code->note = NULL;
}

GPtrArray *fold_by_function(Fold *fold) {
    GPtrArray *merged = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) set = g_hash_table_new(stack_hash, stack_equal);
    FOR_EACH (const FoldedStack, stack, fold->stacks) {
        if (!fold_event(fold, stack->event)->is_main) continue;
        const FoldedCallers *callers = stack->callers;
        for (guint i = 0; i < callers->depth; i++) fold->scratch->frames[i] = callers->frames[i]->function->code;
        const FoldedStack wanted = {.code = stack->code->function->code,
                                    .callers = intern_scratch(fold, callers->depth),
                                    .command = stack->command};
        add_stack(fold, set, merged, &wanted, stack->weight);
    }
    return merged;
}
