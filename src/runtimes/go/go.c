#include "runtimes/go/go.h"

#include "runtimes/go/parked.h"

#include <string.h>

enum { WORD = 8, MOST_LINKS = 512, TRUNCATED_LINKS = 64, SEARCHED_FRAME_WORDS = 8 };
enum { C_FRAME_BYTES = 40 }; /* of cgo's wrapper for a C function, with the address to which that returns */

typedef struct {
    GoProcess go;
    GHashTable *threads; /* tid -> the address of its m */
    ParkedGoroutines *parked;

    /* Of the walk under way. */
    unsigned kinds;      /* of all its frames */
    size_t links_passed; /* how many of the kernel's return addresses it has met */
    uint64_t sampled_g;
    bool has_resumed; /* it has moved to the goroutine's stack */
} State;

static void *recognise(Module *module, char **problem) {
    return go_binary_open(module, problem);
}

static void forget(void *binary) {
    go_binary_close(binary);
}

static void *attach(void *binary, const RuntimeProcess *process) {
    State *state = g_new0(State, 1);
    state->go.binary = binary;
    state->go.process = process;
    state->threads = g_hash_table_new(NULL, NULL);
    return state;
}

static void detach(void *item) {
    State *state = item;
    g_hash_table_unref(state->threads);
    g_clear_pointer(&state->parked, parked_destroy);
    g_free(state);
}

static void begin(void *item, StackWalk *walk) {
    State *state = item;
    const Registers *registers = &walk->unwinder.frame;
    const int g = state->go.binary->g_register;
    state->kinds = state->links_passed = state->has_resumed = 0;
    state->sampled_g = register_is_known(registers, g) ? registers->general[g] : 0;
}

static bool try_g(State *state, uint64_t g, pid_t tid, Goroutine *goroutine) {
    Goroutine any;
    if (!goroutine_read(&state->go, g, &any) || !goroutine_of_thread(&state->go, any.thread, tid, goroutine))
        return false;
    g_hash_table_insert(state->threads, GINT_TO_POINTER(tid), GSIZE_TO_POINTER(any.thread));
    return true;
}

/* Any g of the thread leads to its m. Go code keeps one in a register, and asmcgocall one in its frame. */
static bool find_goroutine(State *state, const StackWalk *walk, Goroutine *goroutine) {
    const uint64_t thread = GPOINTER_TO_SIZE(g_hash_table_lookup(state->threads, GINT_TO_POINTER(walk->tid)));
    if (goroutine_of_thread(&state->go, thread, walk->tid, goroutine) ||
        try_g(state, state->sampled_g, walk->tid, goroutine))
        return true;
    const uint64_t top = registers_stack_pointer(&walk->unwinder.frame);
    uint64_t word;
    for (int i = 0; i < SEARCHED_FRAME_WORDS && stack_word(&walk->unwinder.stack, top + i * WORD, &word); i++)
        if (try_g(state, word, walk->tid, goroutine)) return true;
    return false;
}

/* C code that keeps no frame pointer breaks the kernel's links. But a thread that has run on is in the same C function,
 * called from the same depth, if the frames on either side of the switch are as they were. */
static bool is_in_same_c_call(const State *state, const StackWalk *walk, const Unwinder *resumed) {
    const StackCopy *copy = &walk->unwinder.stack;
    const uint64_t start = registers_stack_pointer(&walk->unwinder.frame) - C_FRAME_BYTES;
    const FileBytes then = file_bytes_from((FileBytes){copy->bytes, copy->size}, start - copy->start);
    uint8_t now[C_FRAME_BYTES + SEARCHED_FRAME_WORDS * WORD];
    return go_code_kind(state->go.binary, resumed->code) & CODE_CALLS_C && then.size >= sizeof now &&
           remote_read(&state->go.process->memory, start, now, sizeof now) && memcmp(now, then.bytes, sizeof now) == 0;
}

/* What the goroutine has stored is stale while the switch itself is under way, and as soon as the thread runs on. */
static bool resume_goroutine(State *state, StackWalk *walk, unsigned kind) {
    const bool is_linked =
        walk->link_count > state->links_passed &&
        go_code_kind(state->go.binary, space_code(walk->unwinder.space, walk->links[state->links_passed]));
    Goroutine goroutine;
    Unwinder unwinder;
    if (!(walk->still || (kind & CODE_CALLS_C && !is_linked)) || walk->depth == 1 || state->has_resumed ||
        !state->go.binary->layout || !find_goroutine(state, walk, &goroutine) ||
        !goroutine_unwinder(&state->go, walk->unwinder.space, &goroutine, &unwinder))
        return false;
    state->has_resumed = true;
    /* The other switches store the address of a placeholder in place of their own. */
    if (!(kind & CODE_GROWS_STACK) && !unwinder_step(&unwinder)) return false;
    if (!walk->still && (goroutine.status != GO_IN_CALL || !is_in_same_c_call(state, walk, &unwinder))) return false;
    walk->unwinder = unwinder;
    return true;
}

static size_t read_links(State *state, const Registers *frame, uint64_t *links) {
    const RemoteMemory *memory = &state->go.process->memory;
    uint64_t record = frame->general[register_roles.frame_pointer];
    StackCopy copy = {0, state->go.stack, 0};
    size_t count = 0;
    while (record && count < MOST_LINKS && register_is_known(frame, register_roles.frame_pointer)) {
        if (record - copy.start >= copy.size || copy.size - (record - copy.start) < 2 * WORD) {
            copy.start = record;
            copy.size = memory->read(memory->context, record, state->go.stack, SMALL_PAGE_BYTES);
        }
        if (!stack_word(&copy, record + WORD, &links[count]) || !stack_word(&copy, record, &record)) break;
        count++;
    }
    return count;
}

/* A goroutine is also preempted by way of morestack. */
static bool is_start(unsigned kind, unsigned callees) {
    return kind & CODE_OUTERMOST || (kind & CODE_GROWS_STACK && callees & CODE_LEFT_GOROUTINE);
}

/* Return addresses are believed if all are in Go code, and they reach a stack's start or the limit on their number.
 * Before Go 1.21 the frame pointer also leads out of morestack, but past two frames. */
static void add_links(State *state, StackWalk *walk, const uint64_t *links, size_t count) {
    unsigned kinds = 0;
    size_t taken = 0;
    while (taken < count && !(kinds & (CODE_OUTERMOST | CODE_GROWS_STACK))) {
        const unsigned kind = go_code_kind(state->go.binary, space_code(walk->unwinder.space, links[taken++] - 1));
        if (!kind) return;
        kinds |= kind;
    }
    if (!(kinds & (CODE_OUTERMOST | CODE_GROWS_STACK)) && state->links_passed + count < TRUNCATED_LINKS) return;
    walk->whole = is_start(kinds, kinds | state->kinds) && walk->depth + taken <= walk->capacity;
    for (size_t i = 0; i < taken; i++) walk_add(walk, links[i] - 1);
    state->kinds |= kinds;
}

/* Go keeps its frame pointers linked from one stack to the next. */
static void finish_by_links(State *state, StackWalk *walk, size_t skipped) {
    uint64_t read[MOST_LINKS];
    const uint64_t *links = read;
    size_t count = 0;
    if (walk->still) {
        count = read_links(state, &walk->unwinder.frame, read);
    } else if (walk->link_count) {
        links = walk->links + state->links_passed;
        count = walk->link_count - state->links_passed;
    }
    if (count > skipped) add_links(state, walk, links + skipped, count - skipped);
}

/* A handler has a stack of its own. The first link from it is to the code that returns from the signal. */
static void finish_below_signal(State *state, StackWalk *walk) {
    const Unwinder *unwinder = &walk->unwinder;
    const size_t offset = state->go.binary->interrupted_pc;
    uint64_t pc;
    if (!offset || walk->depth == 1 || !register_is_known(&unwinder->frame, register_roles.frame_pointer) ||
        !stack_word(&unwinder->stack, unwinder->frame.general[register_roles.frame_pointer] + offset, &pc))
        return;
    const unsigned kind = go_code_kind(state->go.binary, space_code(unwinder->space, pc));
    if (!kind) return;
    walk_add(walk, pc);
    if (!(kind & (CODE_OUTERMOST | CODE_GROWS_STACK))) finish_by_links(state, walk, 1);
}

static bool move_to_caller(State *state, StackWalk *walk, unsigned kind) {
    if (kind & CODE_SAVES_CALLER && resume_goroutine(state, walk, kind)) return true;
    if (kind & CODE_GROWS_STACK) return false;
    /* Without a frame pointer the unwinder would guess at one, on what may be the wrong stack. */
    const bool can_step =
        !(kind & CODE_SWITCHES) || register_is_known(&walk->unwinder.frame, register_roles.frame_pointer);
    if (can_step && unwinder_step(&walk->unwinder)) return true;
    if (kind) finish_by_links(state, walk, 0);
    return false;
}

static FrameVerdict frame(void *item, StackWalk *walk) {
    State *state = item;
    const unsigned kind = go_code_kind(state->go.binary, walk->unwinder.code);
    if (walk->depth && state->links_passed < walk->link_count)
        state->links_passed += walk->links[state->links_passed] == walk->unwinder.frame.pc;
    state->kinds |= kind;
    walk_add(walk, walk->unwinder.address);
    walk->whole = is_start(kind, state->kinds);
    if (kind & CODE_HANDLES_SIGNAL) finish_below_signal(state, walk);
    if (walk->whole || kind & CODE_HANDLES_SIGNAL) return FRAME_LAST;
    return move_to_caller(state, walk, kind) ? FRAME_PASSED : FRAME_LAST;
}

static bool explain_poll(State *state, StackWalk *walk) {
    if (!(state->kinds & CODE_POLLS) || !state->go.binary->layout) return false;
    if (!state->parked) state->parked = parked_create();
    return parked_explain(state->parked, &state->go, walk);
}

static void end(void *item, StackWalk *walk) {
    State *state = item;
    if (walk->blocked && state->kinds & (CODE_SCHEDULER | CODE_BACKGROUND))
        walk->role = explain_poll(state, walk) ? THREAD_OF_PROGRAM : THREAD_IDLE;
    else if (state->kinds & CODE_COLLECTOR)
        walk->role = THREAD_COLLECTING;
    else if (state->kinds & (CODE_SCHEDULER | CODE_BACKGROUND))
        walk->role = THREAD_OF_RUNTIME;
}

const Runtime go_runtime = {
    recognise, forget, attach, detach, begin, frame, end, .needs_links = true, .compiled_ahead = true};
