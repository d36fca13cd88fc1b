#include "runtimes/bash/bash.h"

#include "runtimes/bash/script_path.h"
#include "runtimes/bash/shell.h"
#include "symbols/ownership.h"
#include "symbols/source_code.h"

#include <string.h>

/* Around a frame's stack pointer: the registers that its callee has saved, and its own variables. */
enum { COMPARED_BELOW = 56, COMPARED_BYTES = 512 };

typedef struct {
    Shell shell;
    GHashTable *paths; /* by source; both interned */

    /* Of the walk under way. */
    enum { IN_LEAF, IN_SCRIPT, WITHOUT_SCRIPT } phase;
    BashCode callee;
    size_t telling; /* how many of the leaf's frames are worth showing */
    size_t level;   /* the call that the native frames have reached */
    ShellStack stack;
} State;

static void *recognise(Module *module, char **problem) {
    return bash_binary_open(module, problem);
}

static void forget(void *binary) {
    bash_binary_close(binary);
}

static void *attach(void *binary, const RuntimeProcess *process) {
    State *state = g_new0(State, 1);
    state->shell = (Shell){binary, process};
    state->paths = g_hash_table_new(NULL, NULL);
    return state;
}

static void detach(void *item) {
    State *state = item;
    g_hash_table_unref(state->paths);
    g_free(state);
}

static void begin(void *item, G_GNUC_UNUSED StackWalk *walk) {
    State *state = item;
    state->phase = IN_LEAF;
    state->callee = BASH_OTHER;
    state->telling = state->level = 0;
}

/* A shell that has run on is still in the same command if the frame that executes it is as it was. */
static bool is_in_same_command(const State *state, const StackWalk *walk) {
    if (walk->still && !walk->blocked) return true; /* a blocked one may wake at any moment */
    const StackCopy *copy = &walk->unwinder.stack;
    const uint64_t start = MAX(registers_stack_pointer(&walk->unwinder.frame) - COMPARED_BELOW, copy->start);
    uint8_t now[COMPARED_BYTES];
    return copy->size >= sizeof now && start - copy->start <= copy->size - sizeof now &&
           remote_read(&state->shell.process->memory, start, now, sizeof now) &&
           memcmp(now, copy->bytes + (start - copy->start), sizeof now) == 0;
}

static void enter_script(State *state, StackWalk *walk, BashCode kind) {
    const bool waits = kind == BASH_EXECUTES && state->callee == BASH_WAITS;
    const bool was_read = is_in_same_command(state, walk) && shell_read_stack(&state->shell, waits, &state->stack) &&
                          is_in_same_command(state, walk);
    state->phase = was_read ? IN_SCRIPT : WITHOUT_SCRIPT;
    if (!was_read) return;
    walk->depth = state->telling;
    /* On the way into a function and out of it, the line and the arrays change at different moments. */
    if (kind == BASH_CALLS && state->callee != BASH_COPIES) state->stack.calls[0].line = 0;
}

/* Inside eval, $(...) or a trap, bash counts the lines of the string, which need not be those of the file. The line
 * that holds the string stands for them all. Returns whether there may be more such strings further out. */
static bool correct_line(State *state, BashCode kind) {
    ShellStack *stack = &state->stack;
    if (kind == BASH_PARSES) {
        const int line = shell_leave_input(&state->shell, stack, stack->calls[state->level].source);
        if (line == UNKNOWN) return false;
        if (line) stack->calls[state->level].line = line;
        state->level += !line;
    }
    state->level += kind == BASH_CALLS;
    return stack->streams && state->level < stack->count;
}

static FrameVerdict frame(void *item, StackWalk *walk) {
    State *state = item;
    const BashCode kind = bash_code_kind(state->shell.binary, walk->unwinder.code);
    if (state->phase == IN_LEAF && kind >= BASH_EXECUTES) enter_script(state, walk, kind);
    if (state->phase == IN_SCRIPT)
        return state->shell.binary->call_function && correct_line(state, kind) ? FRAME_HIDDEN : FRAME_LAST;
    if (kind != BASH_PLUMBING) state->telling = walk->depth + 1;
    state->callee = kind;
    return FRAME_NATIVE;
}

static const char *path_of(State *state, const char *source) {
    const char *path = g_hash_table_lookup(state->paths, source);
    if (!path) path = script_path(state->shell.process->pid, source);
    g_hash_table_insert(state->paths, (void *)source, (void *)path);
    return path;
}

static void end(void *item, StackWalk *walk) {
    State *state = item;
    if (state->phase != IN_SCRIPT) return;
    for (const ShellCall *call = state->stack.calls; call < state->stack.calls + state->stack.count; call++) {
        const char *path = path_of(state, call->source);
        const SourceFrame source = {call->function, path, call->line, script_is_users_own(path)};
        walk_add(walk, modules_add_source(state->shell.process->modules, "[bash]", &source));
    }
    walk->whole = state->stack.whole && walk->depth < walk->capacity;
}

const Runtime bash_runtime = {recognise, forget, attach, detach, begin, frame, end, .needs_still = true};
