#include "runtimes/hotspot/threads.h"

enum { MOST_THREADS = 1 << 15 };

typedef enum {
    SIGN_SEEN = 1,
    SIGN_COLLECTOR = 2,
    SIGN_COMPILER = 4,
    SIGN_SERVICE = 8,
    SIGN_ALLOCATION = 16,
    SIGN_SAFEPOINT = 32,
    SIGN_VM = 64,
} Sign;

typedef struct {
    const char *prefix;
    Sign sign;
} Prefix;

static const Prefix functions[] = {
    {"CompileBroker::compiler_thread_loop", SIGN_COMPILER},
    {"NMethodSweeper::sweeper_loop", SIGN_COMPILER},
    {"ConcurrentGCThread::run", SIGN_COLLECTOR},
    {"GangWorker::", SIGN_COLLECTOR},
    {"WorkerThread::run", SIGN_COLLECTOR},
    {"JVM_GC", SIGN_COLLECTOR},
    {"VMThread::run", SIGN_SERVICE},
    {"WatcherThread::run", SIGN_SERVICE},
    {"ServiceThread::", SIGN_SERVICE},
    {"MonitorDeflationThread::", SIGN_SERVICE},
    {"MemAllocator::", SIGN_ALLOCATION},
    {"Metaspace::allocate", SIGN_ALLOCATION},
    {"SafepointSynchronize::block", SIGN_SAFEPOINT},
    {0},
};

/* These need no symbols, nor a stack that shows its root. The kernel keeps 15 characters of a name. */
static const Prefix threads[] = {
    {"C1 CompilerThre", SIGN_COMPILER}, {"C2 CompilerThre", SIGN_COMPILER},
    {"JVMCI", SIGN_COMPILER},           {"Sweeper thread", SIGN_COMPILER},
    {"GC Thread#", SIGN_COLLECTOR},     {"G1 ", SIGN_COLLECTOR},
    {"ZWorker", SIGN_COLLECTOR},        {"ZDriver", SIGN_COLLECTOR},
    {"ZDirector", SIGN_COLLECTOR},      {"XWorker", SIGN_COLLECTOR},
    {"Shenandoah ", SIGN_COLLECTOR},    {"VM Thread", SIGN_SERVICE},
    {"VM Periodic Tas", SIGN_SERVICE},  {"Service Thread", SIGN_SERVICE},
    {"Monitor Deflati", SIGN_SERVICE},  {0},
};

static unsigned sign_of(const Prefix *prefixes, const char *name) {
    while (name && prefixes->prefix && !g_str_has_prefix(name, prefixes->prefix)) prefixes++;
    return name ? prefixes->sign : 0;
}

/* The VM's thread does what needs a safepoint, and each such task is a class: VM_G1CollectForAllocation. */
static bool is_collecting_task(const char *name) {
    static const char *const parts[] = {"Collect", "GC", "G1", "VM_Z", "VM_X", "Shenandoah"};
    for (size_t i = 0; name && strstr(name, "VM_") && i < G_N_ELEMENTS(parts); i++)
        if (strstr(name, parts[i])) return true;
    return false;
}

static unsigned signs_at(const Vm *vm, CodeAddress code) {
    Symbol function;
    if (code.module != vm->binary->module)
        return g_str_equal(basename(module_path(code.module)), "libjli.so") ? SIGN_VM : 0;
    module_function(code.module, code.offset, &function);
    return SIGN_VM | sign_of(functions, function.name) | (is_collecting_task(function.name) ? SIGN_COLLECTOR : 0);
}

ThreadEvidence thread_evidence_begin(const char *thread_name) {
    return (ThreadEvidence){.signs_of_name = sign_of(threads, thread_name)};
}

/* What has called Java says nothing of what Java now does; nor can a frame add to a compiler's or a collector's name.
 */
void thread_evidence_add(Vm *vm, ThreadEvidence *evidence, CodeAddress code, uint64_t address) {
    if (evidence->has_java || evidence->signs_of_name & (SIGN_COMPILER | SIGN_COLLECTOR)) return;
    void *key = GSIZE_TO_POINTER(address);
    unsigned signs = GPOINTER_TO_UINT(g_hash_table_lookup(vm->roles, key));
    if (!signs) g_hash_table_insert(vm->roles, key, GUINT_TO_POINTER(signs = SIGN_SEEN | signs_at(vm, code)));
    evidence->signs |= signs;
}

/* Nearly all the time in safepoints is the collector's, so one counts as that unless another task is seen. */
static bool safepoint_is_collection(const Vm *vm) {
    const HotspotBinary *binary = vm->binary;
    const uint64_t task = binary->safepoint_task ? vm_word(vm, binary->safepoint_task + vm->process->bias) : 0;
    Symbol vtable;
    return !task || !module_variable(binary->module, vm_word(vm, task) - vm->process->bias, &vtable) ||
           is_collecting_task(vtable.name);
}

static ThreadRole role_of_java_thread(const Vm *vm, const ThreadEvidence *evidence, bool blocked) {
    if (blocked && evidence->awaits_work) return THREAD_IDLE;
    if (evidence->signs & SIGN_COLLECTOR || (blocked && evidence->signs & SIGN_ALLOCATION)) return THREAD_COLLECTING;
    return evidence->signs & SIGN_SAFEPOINT && safepoint_is_collection(vm) ? THREAD_COLLECTING : THREAD_OF_PROGRAM;
}

/* A thread of the VM's or the launcher's that blocks outside any Java call waits for work, or for the program's end. */
ThreadRole thread_role_of(const Vm *vm, const ThreadEvidence *evidence, const StackWalk *walk) {
    if (evidence->has_java) return role_of_java_thread(vm, evidence, walk->blocked);
    const unsigned named = evidence->signs_of_name, signs = evidence->signs | named;
    if (walk->blocked && (named || (walk->whole && signs & SIGN_VM))) return THREAD_IDLE;
    if (signs & SIGN_COMPILER) return THREAD_COMPILING;
    if (signs & SIGN_COLLECTOR) return THREAD_COLLECTING;
    return signs & SIGN_SERVICE ? THREAD_OF_RUNTIME : THREAD_OF_PROGRAM;
}

static pid_t tid_of(const Vm *vm, uint64_t thread) {
    return vm_integer(vm, vm_word(vm, thread + vm->layout.thread_os) + vm->layout.os_thread_id, 4);
}

static void read_threads(Vm *vm) {
    const HotspotLayout *layout = &vm->layout;
    const uint64_t list = vm_word(vm, layout->thread_list), first = vm_word(vm, list + layout->list_threads);
    const uint64_t count = vm_integer(vm, list + layout->list_length, 4);
    g_hash_table_remove_all(vm->threads);
    vm->listed_s = vm->now_s;
    for (uint64_t i = 0, thread; i < MIN(count, MOST_THREADS) && (thread = vm_word(vm, first + i * WORD_BYTES)); i++)
        g_hash_table_insert(vm->threads, GINT_TO_POINTER(tid_of(vm, thread)), GSIZE_TO_POINTER(thread));
}

static uint64_t listed_thread(const Vm *vm, pid_t tid) {
    const uint64_t thread = GPOINTER_TO_SIZE(g_hash_table_lookup(vm->threads, GINT_TO_POINTER(tid)));
    return thread && tid_of(vm, thread) == tid ? thread : 0;
}

JavaFrame thread_anchor(Vm *vm, pid_t tid) {
    if (!listed_thread(vm, tid) && vm->now_s - vm->listed_s > BRIEF_TRUST_S) read_threads(vm);
    const uint64_t thread = listed_thread(vm, tid);
    JavaFrame anchor;
    return thread && vm_read(vm, thread + vm->layout.thread_anchor, &anchor, sizeof anchor) ? anchor : (JavaFrame){0};
}
