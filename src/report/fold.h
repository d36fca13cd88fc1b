/* A recording's samples, folded into its distinct stacks. Nothing is named until the walk is over. */
#pragma once

#include "model/overview.h"
#include "report/reader.h"

typedef struct FoldedCode FoldedCode;

/* All of a module's code that has neither a name nor bounds counts as one function. */
typedef struct {
    const char *library; /* its path, or [unknown]; interned */
    Symbol symbol;
    const char *label; /* tells it from its clones and overloads; never NULL */
    FoldedCode *code;  /* one of its addresses */
} FoldedFunction;

struct FoldedCode {
    CodeAddress address;
    FoldedFunction *function; /* from fold_name_functions on */
    void *note;               /* for one user at a time, who clears it with fold_clear_notes */
};

typedef struct {
    guint hash, depth;
    FoldedCode *frames[]; /* innermost first */
} FoldedCallers;

typedef struct {
    int64_t samples, period;
} Weight;

/* Each has the last name that it was seen with. */
typedef struct {
    const PerfEvent *event;
    pid_t pid, tid;
    const char *name;
    Weight weight;
} FoldedThread;

/* Samples that are alike. Those of different threads, commands or CPUs are, unless the fold tells them apart. */
typedef struct {
    const PerfEvent *event;
    FoldedCode *code;
    const FoldedCallers *callers;
    const FoldedThread *thread; /* or NULL */
    const char *command;        /* interned, or NULL */
    int32_t cpu;
    uint16_t in_kernel, is_idle;
    Weight weight;
} FoldedStack;

typedef struct {
    Weight weight;
    double squared_periods;
    bool has_stacks, has_cpus;
    bool is_main; /* set by the caller, before it asks for a profile or for calls */
} FoldedEvent;

typedef struct Fold {
    Recording *recording;
    unsigned keys; /* a bit for each OverviewKey that tells samples apart */
    bool with_stacks;
    GArray *events;                /* FoldedEvent, by the PerfEvent's index */
    GPtrArray *stacks;             /* FoldedStack, in the order in which they were first seen */
    GHashTable *threads;           /* a set of FoldedThread */
    const FoldedStack *last_stack; /* of the sample in hand */

    GHashTable *stack_set, *callers, *codes, *functions;
    FoldedCode **recent_codes;
    FoldedCallers *scratch;
    FoldedThread *last_thread;
} Fold;

Fold *fold_create(Recording *recording, unsigned keys, bool with_stacks);
void fold_destroy(Fold *fold);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fold, fold_destroy)

/* Its state is a Fold. */
extern const RecordingVisitor fold_visitor;

FoldedEvent *fold_event(const Fold *fold, const PerfEvent *event);

/* Whether it is of the main event, and not of an idle CPU. */
bool fold_is_programs(const Fold *fold, const FoldedStack *stack);

void fold_name_functions(Fold *fold);
void fold_clear_notes(const Fold *fold);

/* The main events' stacks with each address replaced by its function's, and merged again. Of what tells samples apart
 * only the command is kept. The caller frees the array. */
GPtrArray *fold_by_function(Fold *fold);

/* Frame 0 is the sample's own instruction. */
static inline FoldedCode *folded_frame(const FoldedStack *stack, size_t index) {
    return index ? stack->callers->frames[index - 1] : stack->code;
}

static inline size_t folded_depth(const FoldedStack *stack) {
    return 1 + stack->callers->depth;
}

/* Stops at the largest number in a document, which only a damaged file's periods reach. */
static inline void weight_add(Weight *sum, Weight more) {
    sum->samples += more.samples;
    sum->period += MIN(more.period, JSON_MAX_INTEGER - sum->period);
}

/* For keys that are whole words, with no padding. */
static inline guint hash_of_words(const void *key, size_t bytes) {
    uint64_t hash = 0;
    for (size_t i = 0; i < bytes / sizeof hash; i++) {
        hash = (hash ^ perf_word((PerfWords){key}, i)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}
