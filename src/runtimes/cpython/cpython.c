/* The native frames are gathered first, because where the Python frames belong shows only when both are at hand. */
#include "runtimes/cpython/cpython.h"

#include "runtimes/cpython/code.h"
#include "runtimes/cpython/threads.h"
#include "runtimes/cpython/variables.h"
#include "runtimes/cpython/weave.h"

typedef struct {
    PythonBinary binary;
    NativeKinds *kinds;
    NativeStack native; /* these are of the walk in hand, in whichever process */
    PythonStack stack;
} Interpreter;

typedef struct {
    Interpreter *interpreter;
    PythonProcess python;
    PythonThreads *threads;
    CodeCache *code;
} Attached;

void *cpython_describe(const PythonBinary *binary) {
    Interpreter *interpreter = g_new0(Interpreter, 1);
    interpreter->binary = *binary;
    interpreter->kinds = native_kinds_create(binary->module);
    return interpreter;
}

static void *recognise(Module *module, char **problem) {
    PythonBinary binary;
    return python_binary_read(module, &binary, problem) ? cpython_describe(&binary) : NULL;
}

static void forget(void *item) {
    Interpreter *interpreter = item;
    native_kinds_destroy(interpreter->kinds);
    g_free(interpreter);
}

static void *attach(void *binary, const RuntimeProcess *process) {
    Interpreter *interpreter = binary;
    Attached *attached = g_new(Attached, 1);
    *attached =
        (Attached){interpreter, {&interpreter->binary.layout, process, interpreter->binary.runtime + process->bias}};
    attached->threads = python_threads_create(&attached->python);
    attached->code = code_cache_create(&attached->python);
    return attached;
}

static void detach(void *item) {
    Attached *attached = item;
    python_threads_destroy(attached->threads);
    code_cache_destroy(attached->code);
    g_free(attached);
}

static void begin(void *state, StackWalk *walk G_GNUC_UNUSED) {
    NativeStack *native = &((Attached *)state)->interpreter->native;
    native->count = native->loop_registers.known = 0;
}

static FrameVerdict gather(void *state, StackWalk *walk) {
    const Attached *attached = state;
    Interpreter *interpreter = attached->interpreter;
    const bool has_room =
        native_stack_add(&interpreter->native, interpreter->kinds, attached->python.process->modules, &walk->unwinder);
    return has_room ? FRAME_HIDDEN : FRAME_LAST;
}

static size_t foreign_leaves(const NativeStack *native) {
    size_t count = 0;
    while (count < native->count && native->frames[count].kind == NATIVE_FOREIGN) count++;
    return count;
}

/* The interpreter has called the C library to wait on a condition variable, and that call's frames point at the GIL's.
 * Neither is enough: other waits leave stale pointers, and some builds make every lock of a condition variable. */
static bool awaits_gil(const NativeStack *native, const StackCopy *copy, uint64_t gil) {
    const size_t count = foreign_leaves(native);
    if (!gil || !count || count == native->count) return false;
    uint64_t word, slot = copy->start;
    while (slot < native->frames[count].stack_pointer && stack_word(copy, slot, &word) && word - gil >= GIL_BYTES)
        slot += sizeof word;
    const CodeAddress called = native->frames[count - 1].code;
    Symbol function;
    return slot < native->frames[count].stack_pointer && called.module &&
           module_function(called.module, called.offset, &function) && function.name &&
           strstr(function.name, "pthread_cond_") && strstr(function.name, "wait");
}

static bool read_frames(Attached *attached, const PythonThread *thread, const StackWalk *walk) {
    PythonStack *stack = &attached->interpreter->stack;
    return python_frames_read(&attached->python, thread->frame, thread->cframe, walk, stack) && stack->count;
}

/* A thread that has entered a subinterpreter has a second state there, with its newer frames. */
static bool read_stack(Attached *attached, PythonThread *thread, const StackWalk *walk) {
    Interpreter *interpreter = attached->interpreter;
    if (!read_frames(attached, thread, walk)) return false;
    if (walk->still && has_unexplained_loop(&interpreter->native, &interpreter->stack)) {
        python_thread_forget(attached->threads, walk->tid);
        if (!python_thread_read(attached->threads, walk->tid, thread) || !read_frames(attached, thread, walk))
            return false;
    }
    return code_cache_resolve(attached->code, &interpreter->stack);
}

/* If the function that was sampled is still on the stack, the sample's registers say which line it was at. */
static bool rewind_to_sample(Attached *attached, bool runs_on, const StackWalk *walk) {
    const NativeStack *native = &attached->interpreter->native;
    PythonStack *stack = &attached->interpreter->stack;
    for (size_t i = 0; i < stack->count; i++) {
        PythonFrame frame = stack->frames[i];
        if (!code_cache_locate(attached->code, &native->loop_registers, &frame) ||
            !innermost_loop_runs(native, stack, i, walk))
            continue;
        if (!code_cache_believes(attached->code, &frame, runs_on && !i ? stack->frames : NULL)) return false;
        stack->frames[i] = frame;
        memmove(stack->frames, stack->frames + i, (stack->count -= i) * sizeof frame);
        return true;
    }
    return false;
}

/* A thread that has run on since its sample may be in another function, to which the sample's native frames do not
 * belong. If it is still running Python, that is as fair a sample as the first. If it has stopped to wait, it is not.
 */
static bool reconcile(Attached *attached, PythonThread *thread, bool awaits, const StackWalk *walk) {
    NativeStack *native = &attached->interpreter->native;
    const bool is_interpreting = !foreign_leaves(native) && thread->lock != LOCK_UNKNOWN;
    const bool interrupted = awaits || thread->collecting;
    const bool agrees = stacks_agree(native, &attached->interpreter->stack, walk, interrupted);
    const bool rewound =
        !(agrees && interrupted) && rewind_to_sample(attached, agrees && thread->lock != LOCK_RELEASED, walk);
    if (agrees || rewound) {
        if (!agrees) *thread = (PythonThread){0};
        if (is_interpreting) thread->lock = LOCK_HELD;
        return true;
    }
    if (thread->lock == LOCK_RELEASED || !native->loop_registers.known || awaits || walk->blocked) return false;
    native->count = 0;
    return true;
}

static bool add_python_frames(Attached *attached, StackWalk *walk) {
    const NativeStack *native = &attached->interpreter->native;
    PythonThread thread;
    if (!python_thread_read(attached->threads, walk->tid, &thread)) return false;
    const bool awaits = awaits_gil(native, &walk->unwinder.stack, thread.gil);
    walk->lock = awaits ? LOCK_AWAITED : walk->still ? thread.lock : LOCK_UNKNOWN;
    if (!read_stack(attached, &thread, walk) || (!walk->still && !reconcile(attached, &thread, awaits, walk)))
        return false;
    if (!awaits) walk->lock = thread.lock;
    if (thread.collecting && !awaits && (thread.lock == LOCK_HELD || !walk->blocked)) walk->role = THREAD_COLLECTING;
    weave(native, &attached->interpreter->stack, walk);
    if (!walk->blocked) walk->variables = python_variables(&attached->python, attached->interpreter->stack.frames);
    return true;
}

static void end(void *state, StackWalk *walk) {
    const NativeStack *native = &((Attached *)state)->interpreter->native;
    if (walk->whole && foreign_leaves(native) == native->count)
        walk->lock = LOCK_UNKNOWN; /* a thread of a native library */
    else if (add_python_frames(state, walk))
        return;
    for (size_t i = 0; i < native->count; i++) walk_add(walk, native->frames[i].address);
    walk->whole &= !native->loop_registers.known;
}

const Runtime cpython_runtime = {recognise, forget, attach, detach, begin, gather, end, .needs_still = true};
