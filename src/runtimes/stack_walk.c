#include "runtimes/stack_walk.h"

#include "process/process_memory.h"
#include "runtimes/launch_site.h"
#include "runtimes/other_interpreters.h"
#include "symbols/source_code.h"

#define NOTABLE_PART 0.1

enum { MOST_STEPS = 4096 }; /* with the frames that a runtime hides */

typedef struct {
    const Runtime *runtime; /* NULL for a file that is none's */
    void *learnt;
    char *unread; /* the problem of an interpreter that is none of the runtimes */
    size_t walks; /* that had a frame of it */
} Binary;

struct StackWalker {
    Modules *modules;
    GHashTable *binaries; /* by Module */
    GPtrArray *problems;
    size_t walks;
};

typedef struct {
    StackWalker *walker;
    uint64_t searched_version; /* of the process's mappings */
    const Runtime *runtime;
    bool has_unread; /* it maps an interpreter that is none of the runtimes */
    void *state;
    RuntimeProcess target;
    Process *process;
    pid_t tid; /* through which memory is read: a process's first thread may have ended */
} Attachment;

static void detach(void *item) {
    const Attachment *attachment = item;
    if (attachment->runtime) attachment->runtime->detach(attachment->state);
}

static const StateKind attachment_kind = {sizeof(Attachment), detach};

static void binary_destroy(void *item) {
    Binary *binary = item;
    if (binary->runtime) binary->runtime->forget(binary->learnt);
    g_free(binary->unread);
    g_free(binary);
}

StackWalker *stack_walker_create(Modules *modules) {
    const StackWalker walker = {modules, g_hash_table_new_full(NULL, NULL, NULL, binary_destroy),
                                g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&walker, sizeof walker);
}

void stack_walker_destroy(StackWalker *walker) {
    g_hash_table_unref(walker->binaries);
    g_ptr_array_unref(walker->problems);
    g_free(walker);
}

/* A build starts a shell for every step, and many programs link an interpreter that they hardly use. */
const GPtrArray *stack_walker_problems(const StackWalker *walker) {
    guint at;
    FOR_EACH_VALUE (const Binary, binary, walker->binaries) /* the shares have changed since the last call */
        if (binary->unread && g_ptr_array_find_with_equal_func(walker->problems, binary->unread, g_str_equal, &at))
            g_ptr_array_remove_index(walker->problems, at);
    FOR_EACH_VALUE (const Binary, binary, walker->binaries)
        if (binary->walks > walker->walks * NOTABLE_PART &&
            !g_ptr_array_find_with_equal_func(walker->problems, binary->unread, g_str_equal, NULL))
            g_ptr_array_add(walker->problems, g_strdup(binary->unread));
    return walker->problems;
}

static const Binary *recognise(StackWalker *walker, Module *module) {
    Binary *binary = g_hash_table_lookup(walker->binaries, module);
    if (binary) return binary;
    g_hash_table_insert(walker->binaries, module, binary = g_new0(Binary, 1));
    for (const Runtime *const *runtime = runtimes; *runtime && !binary->runtime && module_is_native(module);
         runtime++) {
        char *problem = NULL;
        if ((binary->learnt = (*runtime)->recognise(module, &problem))) binary->runtime = *runtime;
        if (problem) g_ptr_array_add(walker->problems, problem);
    }
    if (!binary->runtime) binary->unread = other_interpreter_problem(module);
    return binary;
}

static size_t read_process(void *context, uint64_t address, void *bytes, size_t count) {
    const Attachment *attachment = context;
    return process_read(attachment->process, attachment->tid, address, bytes, count);
}

static bool gather_process(void *context, const uint64_t *addresses, size_t count, size_t each, void *bytes) {
    const Attachment *attachment = context;
    return process_gather(attachment->process, attachment->tid, addresses, count, each, bytes);
}

static void try_to_attach(void *context, Module *module, uint64_t bias) {
    Attachment *attachment = context;
    const Binary *binary = attachment->runtime ? NULL : recognise(attachment->walker, module);
    attachment->has_unread |= binary && binary->unread;
    if (!binary || !binary->runtime) return;
    attachment->target = (RuntimeProcess){
        attachment->process->pid, attachment->walker->modules, bias, {read_process, attachment, gather_process}};
    attachment->runtime = binary->runtime;
    attachment->state = binary->runtime->attach(binary->learnt, &attachment->target);
}

static Attachment *attachment_of(StackWalker *walker, Process *process, pid_t tid) {
    Attachment *attachment = process_state(process, &attachment_kind);
    attachment->tid = tid;
    if (attachment->runtime || attachment->searched_version == space_version(process->space)) return attachment;
    *attachment = (Attachment){walker, space_version(process->space), .process = process, .tid = tid};
    space_visit_modules(process->space, try_to_attach, attachment);
    return attachment;
}

const Runtime *process_runtime(Process *process) {
    return ((const Attachment *)process_state(process, &attachment_kind))->runtime;
}

static bool take_frame(const Runtime *runtime, void *state, StackWalk *walk) {
    const FrameVerdict verdict = runtime ? runtime->frame(state, walk) : FRAME_NATIVE;
    if (verdict == FRAME_NATIVE) walk_add(walk, walk->unwinder.address);
    if (verdict == FRAME_LAST || walk->depth == walk->capacity) return false;
    return verdict == FRAME_PASSED || unwinder_step(&walk->unwinder);
}

void stack_walk_with(const Runtime *runtime, void *state, StackWalk *walk) {
    const uint64_t pc = walk->unwinder.address;
    if (runtime && runtime->begin) runtime->begin(state, walk);
    for (int steps = 0; steps < MOST_STEPS && take_frame(runtime, state, walk);) steps++;
    walk->whole |= walk->unwinder.at_root;
    if (runtime && runtime->end) runtime->end(state, walk);
    if (!walk->depth) walk->frames[walk->depth++] = pc;
}

static bool is_unread(const StackWalk *walk) {
    for (size_t i = 0; i < walk->depth; i++)
        if (address_is_source(walk->frames[i])) return false;
    return !walk->whole && !walk->blocked && walk->role == THREAD_OF_PROGRAM;
}

/* As an outermost frame, it goes wherever the stack does. */
static void add_role(StackWalker *walker, StackWalk *walk) {
    if (!thread_role_frames[walk->role]) return;
    walk->depth = MIN(walk->depth, walk->capacity - 1);
    walk_add(walk, modules_add_source(walker->modules, ROLE_MODULE, &(SourceFrame){thread_role_frames[walk->role]}));
}

static void count_unread(StackWalker *walker, const Attachment *attachment, const StackWalk *walk) {
    walker->walks++;
    for (size_t i = 0; attachment->has_unread && i < walk->depth; i++) {
        Binary *binary =
            g_hash_table_lookup(walker->binaries, space_code(walk->unwinder.space, walk->frames[i]).module);
        if (binary && binary->unread) return (void)binary->walks++;
    }
}

void stack_walk(StackWalker *walker, Thread *thread, StackWalk *walk) {
    const Attachment *attachment = attachment_of(walker, thread->process, thread->tid);
    walk->tid = thread->tid;
    walk->thread_name = thread->name;
    stack_walk_with(attachment->runtime, attachment->state, walk);
    count_unread(walker, attachment, walk);
    if (attachment->runtime && !attachment->runtime->compiled_ahead && is_unread(walk)) walk->role = THREAD_UNREAD;
    add_role(walker, walk);
    launch_site_add(thread->process, walk);
}
