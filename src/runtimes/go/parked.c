#include "runtimes/go/parked.h"

#include <string.h>

/* Each goroutine takes a system call to read. The oldest are the program's skeleton, and the newest its work. */
enum { MOST_GOROUTINES = 256, MOST_FRAMES = 256, MOST_STACKS = 16 };
enum { MOST_SEARCHED_BYTES = 512 * 1024, MOST_CANDIDATES = 4096, MOST_SEARCHES = 3 };

typedef enum {
    UNREAD,
    OF_LIBRARY,    /* it has none of the program's frames */
    ON_PEER,       /* the program's own code waits for another goroutine */
    ON_CONNECTION, /* a server's, for a new client */
    ON_OUTSIDE,    /* for a timer, for a socket, or in a library that waits for those */
} WaitKind;

typedef struct {
    Goroutine goroutine;
    uint64_t last_run; /* the number of the look that first saw it as it is now */
    WaitKind wait;
} Known;

typedef struct {
    uint64_t items, length, capacity;
} Slice;

struct ParkedGoroutines {
    uint64_t list; /* the address of runtime.allgs */
    int searches;
    uint64_t looks;
    size_t count, last_busy;
    Known known[MOST_GOROUTINES];
};

ParkedGoroutines *parked_create(void) {
    return g_new0(ParkedGoroutines, 1);
}

void parked_destroy(ParkedGoroutines *parked) {
    g_free(parked);
}

static bool is_plausible(Slice slice) {
    return slice.items > UINT16_MAX && slice.items % 8 == 0 && slice.length && slice.length <= slice.capacity &&
           slice.capacity < UINT32_MAX;
}

/* A stripped binary does not say where allgs is, but it is the only global slice of goroutines. The linker puts the
 * small variables first. */
static uint64_t find_list(const GoProcess *go) {
    const RemoteMemory *memory = &go->process->memory;
    const uint64_t start = go->process->bias + go->binary->bss.start;
    const size_t size = MIN(go->binary->bss.end - go->binary->bss.start, MOST_SEARCHED_BYTES);
    g_autofree uint8_t *bytes = g_malloc0(size);
    for (size_t at = 0, step; at < size; at += step) { /* a page that the program has not touched is not read */
        step = MIN(size - at, SMALL_PAGE_BYTES - (start + at) % SMALL_PAGE_BYTES);
        memory->read(memory->context, start + at, bytes + at, step);
    }
    for (size_t at = 0, tried = 0; at + sizeof(Slice) <= size && tried < MOST_CANDIDATES; at += 8) {
        Slice slice;
        uint64_t first;
        memcpy(&slice, bytes + at, sizeof slice);
        if (!is_plausible(slice)) continue;
        tried++;
        if (remote_read(memory, slice.items, &first, sizeof first) && goroutine_read(go, first, &(Goroutine){0}))
            return start + at;
    }
    return 0;
}

static size_t read_list(ParkedGoroutines *parked, const GoProcess *go, uint64_t *addresses) {
    const RemoteMemory *memory = &go->process->memory;
    if (!parked->list && parked->searches++ < MOST_SEARCHES) parked->list = find_list(go);
    Slice all;
    if (!parked->list || !remote_read(memory, parked->list, &all, sizeof all) || !is_plausible(all)) return 0;
    if (all.length <= MOST_GOROUTINES)
        return remote_read(memory, all.items, addresses, all.length * 8) ? all.length : 0;
    const size_t half = MOST_GOROUTINES / 2;
    const bool was_read = remote_read(memory, all.items, addresses, half * 8) &&
                          remote_read(memory, all.items + (all.length - half) * 8, addresses + half, half * 8);
    return was_read ? MOST_GOROUTINES : 0;
}

static bool is_background(const GoProcess *go, const Goroutine *goroutine) {
    const CodeAddress code = {go->binary->module, goroutine->function - go->process->bias};
    return go_code_kind(go->binary, code) & CODE_BACKGROUND;
}

static bool is_busy(const GoProcess *go, const Goroutine *goroutine) {
    if (goroutine->status == GO_IN_CALL) return !is_background(go, goroutine);
    return goroutine->status == GO_RUNNABLE || goroutine->status == GO_RUNNING || goroutine->status == GO_PREEMPTED;
}

static bool is_unchanged(const Goroutine *then, const Goroutine *now) {
    return then->address == now->address && then->run_count == now->run_count && then->status == now->status &&
           then->pc == now->pc;
}

/* It starts with the goroutine that was busy last time, which most often still is. */
static bool all_are_parked(ParkedGoroutines *parked, const GoProcess *go) {
    uint64_t addresses[MOST_GOROUTINES];
    parked->count = read_list(parked, go, addresses);
    for (size_t n = 0; n < parked->count; n++) {
        const size_t i = (parked->last_busy + n) % parked->count;
        Goroutine now;
        if (!goroutine_read(go, addresses[i], &now)) return false;
        if (!is_unchanged(&parked->known[i].goroutine, &now)) parked->known[i] = (Known){now, parked->looks + 1};
        parked->known[i].goroutine = now; /* the collector may have moved its stack */
        if (is_busy(go, &now)) return (parked->last_busy = i), false;
    }
    parked->looks++;
    return parked->count > 0;
}

/* Returns how many frames there are, or 0 if the goroutine has moved meanwhile. */
static size_t read_frames(GoProcess *go, Space *space, const Goroutine *goroutine, uint64_t *frames, bool *whole) {
    Unwinder unwinder;
    Goroutine after;
    if (!goroutine_unwinder(go, space, goroutine, &unwinder) || !goroutine_read(go, goroutine->address, &after) ||
        !is_unchanged(goroutine, &after) || after.stack_pointer != goroutine->stack_pointer)
        return 0;
    size_t depth = 0;
    while (depth < MOST_FRAMES && (!depth || unwinder_step(&unwinder))) frames[depth++] = unwinder.address;
    *whole = unwinder.at_root;
    return depth;
}

static WaitKind classify(GoProcess *go, Space *space, const Goroutine *goroutine) {
    uint64_t frames[MOST_FRAMES];
    bool whole;
    const size_t depth = read_frames(go, space, goroutine, frames, &whole);
    unsigned callee = 0, callees = 0;
    for (size_t i = 0; i < depth; i++) {
        const unsigned kind = go_code_kind(go->binary, space_code(space, frames[i]));
        if (kind && !(kind & CODE_STANDARD))
            return callees & CODE_ACCEPTS ? ON_CONNECTION : callee & CODE_AWAITS_PEER ? ON_PEER : ON_OUTSIDE;
        callees |= callee = kind;
    }
    return depth ? OF_LIBRARY : UNREAD;
}

/* The goroutine that ran last is the one whose progress the wait holds up. Among those, a wait for the outside explains
 * the waits for that goroutine; and then the oldest is main. */
static const Known *choose(ParkedGoroutines *parked, GoProcess *go, Space *space) {
    const Known *best = NULL;
    int stacks = 0;
    for (Known *known = parked->known; known < parked->known + parked->count; known++) {
        if (known->goroutine.status != GO_PARKED || is_background(go, &known->goroutine)) continue;
        if (best &&
            (known->last_run < best->last_run || (known->last_run == best->last_run && best->wait == ON_OUTSIDE)))
            continue;
        if (known->wait == UNREAD && stacks++ < MOST_STACKS) known->wait = classify(go, space, &known->goroutine);
        if (known->wait > OF_LIBRARY && (!best || known->last_run > best->last_run || known->wait > best->wait))
            best = known;
    }
    return best;
}

bool parked_explain(ParkedGoroutines *parked, GoProcess *go, StackWalk *walk) {
    const Known *chosen = all_are_parked(parked, go) ? choose(parked, go, walk->unwinder.space) : NULL;
    if (!chosen || chosen->wait == ON_CONNECTION) return false;
    uint64_t frames[MOST_FRAMES];
    bool whole;
    const size_t depth = read_frames(go, walk->unwinder.space, &chosen->goroutine, frames, &whole);
    if (!depth) return false;
    walk->depth = 0;
    for (size_t i = 0; i < depth; i++) walk_add(walk, frames[i]);
    walk->whole = whole && walk->depth == depth;
    return true;
}
