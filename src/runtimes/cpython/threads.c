#include "runtimes/cpython/threads.h"

#include "linux/sysroot.h"

enum { MOST_STATES = 4096, MOST_THREADS = 1 << 14, MOST_SEARCHES_SPARED = 8 };

/* What was found for a thread the last time. */
typedef struct {
    pid_t own_tid; /* as its process knows it, which in a container is not as we do */
    uint64_t state, pthread, interpreter, gil;
    unsigned failures, spared;
} Known;

struct PythonThreads {
    const PythonProcess *python;
    GHashTable *known; /* by tid */
};

typedef struct {
    uint64_t address, next, interpreter, frame, cframe, pthread, tid;
} State;

PythonThreads *python_threads_create(const PythonProcess *python) {
    const PythonThreads threads = {python, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&threads, sizeof threads);
}

void python_threads_destroy(PythonThreads *threads) {
    g_hash_table_unref(threads->known);
    g_free(threads);
}

static pid_t own_tid(pid_t pid, pid_t tid) {
    g_autofree char *status = sysroot_read("/proc/%d/task/%d/status", pid, tid);
    const char *ids = status ? strstr(status, "\nNSpid:") : NULL;
    const char *last = ids ? memrchr(ids, '\t', strcspn(ids + 1, "\n") + 1) : NULL;
    return last ? (pid_t)g_ascii_strtoll(last, NULL, 10) : tid;
}

static Known *known_thread(PythonThreads *threads, pid_t tid) {
    Known *known = g_hash_table_lookup(threads->known, GINT_TO_POINTER(tid));
    if (known) return known;
    if (g_hash_table_size(threads->known) == MOST_THREADS) g_hash_table_remove_all(threads->known);
    g_hash_table_insert(threads->known, GINT_TO_POINTER(tid), known = g_new0(Known, 1));
    known->own_tid = own_tid(threads->python->process->pid, tid);
    return known;
}

static bool read_state(const PythonProcess *python, uint64_t address, State *state) {
    const __typeof__(python->layout->thread) *at = &python->layout->thread;
    uint8_t bytes[MOST_THREAD_BYTES];
    const size_t size = MAX(MAX(at->next, at->interpreter), MAX(at->frame, MAX(at->pthread, at->tid))) + 8;
    if (!address || !remote_read(&python->process->memory, address, bytes, size)) return false;
    *state = (State){address,
                     word_in(bytes, at->next),
                     word_in(bytes, at->interpreter),
                     at->frame ? word_in(bytes, at->frame) : 0,
                     at->cframe ? word_in(bytes, at->cframe) : 0,
                     word_in(bytes, at->pthread),
                     at->tid ? word_in(bytes, at->tid) : 0};
    return true;
}

static uint64_t innermost_frame(const PythonProcess *python, const State *state) {
    return state->cframe ? python_word(python, state->cframe + python->layout->cframe.frame) : state->frame;
}

/* Before 3.11 a state has only a pthread_t, and some later releases leave the tid stale after a fork. The C library
 * has it: glibc and musl, each on x86-64 and on aarch64. */
static bool pthread_has_tid(const PythonProcess *python, uint64_t pthread, pid_t tid) {
    static const uint32_t offsets[] = {0x2d0, 0xd0, 0x30, 0x20};
    uint8_t bytes[0x2d4];
    const RemoteMemory *memory = &python->process->memory;
    const size_t size = memory->read(memory->context, pthread, bytes, sizeof bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        if (offsets[i] + sizeof(int32_t) <= size && int_in(bytes, offsets[i]) == tid) return true;
    return false;
}

static bool belongs_to(const PythonProcess *python, const State *state, pid_t tid) {
    const bool is_forked = state->tid && !state->next; /* a fork leaves one state, which stays the last */
    if (state->tid && (state->tid == (uint64_t)tid || !is_forked)) return state->tid == (uint64_t)tid;
    return pthread_has_tid(python, state->pthread, tid);
}

/* A state that is made for a new thread has its maker's ids at first, and no frames. */
static bool search(const PythonProcess *python, pid_t tid, State *found) {
    const PythonLayout *layout = python->layout;
    uint64_t interpreter = python_word(python, python->runtime + layout->runtime.interpreters);
    found->address = 0;
    for (int steps = 0; interpreter && steps++ < MOST_STATES;) {
        State state = {.next = python_word(python, interpreter + layout->interpreter.threads)};
        while (steps++ < MOST_STATES && read_state(python, state.next, &state) && state.interpreter == interpreter) {
            if (!belongs_to(python, &state, tid)) continue;
            *found = state;
            if (innermost_frame(python, &state)) return true;
        }
        interpreter = python_word(python, interpreter + layout->interpreter.next);
    }
    return found->address != 0;
}

/* A thread of a native library is never found, so it is sought less and less often. */
static bool find_again(const PythonProcess *python, Known *known, State *state) {
    const PythonLayout *layout = python->layout;
    if (known->spared) return known->spared--, false;
    if (!search(python, known->own_tid, state)) {
        known->state = 0;
        known->failures++;
        known->spared = MIN(known->failures / MOST_SEARCHES_SPARED, MOST_SEARCHES_SPARED);
        return false;
    }
    const uint64_t gil = layout->runtime.gil
                             ? python->runtime + layout->runtime.gil
                             : python_word(python, state->interpreter + layout->interpreter.gil_pointer);
    *known = (Known){known->own_tid, state->address, state->pthread, state->interpreter, gil};
    return true;
}

/* A free-threaded build does not take the GIL, unless a module asks it to. Its collector stops all other threads. */
static void read_gil_and_collector(const PythonProcess *python, const Known *known, PythonThread *thread) {
    const PythonLayout *layout = python->layout;
    const uint64_t addresses[] = {known->gil + layout->gil.holder,
                                  layout->runtime.collecting ? python->runtime + layout->runtime.collecting
                                                             : known->interpreter + layout->interpreter.collecting};
    uint8_t pairs[G_N_ELEMENTS(addresses)][16];
    if (!remote_gather(&python->process->memory, addresses, G_N_ELEMENTS(addresses), sizeof *pairs, pairs)) return;
    const uint32_t locked = int_in(pairs[0], layout->gil.locked - layout->gil.holder);
    if (locked > 1) return;
    const bool holds = locked && word_in(pairs[0], 0) == known->state;
    thread->gil = known->gil;
    thread->lock = holds ? LOCK_HELD : layout->free_threaded ? LOCK_UNKNOWN : LOCK_RELEASED;
    thread->collecting = thread->lock != LOCK_RELEASED && int_in(pairs[1], 0) == 1;
}

bool python_thread_read(PythonThreads *threads, pid_t tid, PythonThread *thread) {
    const PythonProcess *python = threads->python;
    Known *known = known_thread(threads, tid);
    State state;
    const bool is_same = read_state(python, known->state, &state) && state.pthread == known->pthread &&
                         state.interpreter == known->interpreter;
    uint64_t frame = is_same ? innermost_frame(python, &state) : 0;
    if (!frame) {
        if (!find_again(python, known, &state)) return false;
        frame = innermost_frame(python, &state);
    }
    *thread = (PythonThread){state.address, frame, state.cframe};
    read_gil_and_collector(python, known, thread);
    return true;
}

void python_thread_forget(PythonThreads *threads, pid_t tid) {
    known_thread(threads, tid)->state = 0;
}
