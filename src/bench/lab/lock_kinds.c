#include "bench/lab/lock_kinds.h"

#include "arch/lab_loops.h"
#include "linux/clock.h"

#include <pthread.h>

enum { APART = 128 }; /* a line on some CPUs, and a pair that is fetched together on others */

const char *const lock_names[LOCK_KINDS] = {"test-and-set", "ticket", "queued (MCS)", "pthread mutex"};

typedef struct Waiter {
    _Alignas(APART) struct Waiter *_Atomic next;
    atomic_bool waiting;
    uint64_t all, acquisitions; /* and those since every thread joined in */
    double worst_wait_s, left_at_s;
} Waiter;

/* Made afresh for each fight, since a waiter that gives up leaves the lock broken. */
typedef struct {
    LockKind kind;
    Waiter *waiters;
    atomic_int absent;
    double full_at_s;
    _Alignas(APART) atomic_bool held;
    atomic_uint next_ticket, serving;
    Waiter *_Atomic last;
    pthread_mutex_t mutex;
    _Alignas(APART) uint64_t guarded;
} Arena;

/* False when it is time to give up. */
static inline bool spin(const Member *member) {
    spin_politely();
    return !member_must_stop(member);
}

/* Waiters only read, so that they share the line until it is released. */
HOT_LOOP static bool take_test_and_set(Arena *arena, const Member *member) {
    while (atomic_exchange_explicit(&arena->held, true, memory_order_acquire))
        while (atomic_load_explicit(&arena->held, memory_order_relaxed))
            if (!spin(member)) return false;
    return true;
}

HOT_LOOP static void release_test_and_set(Arena *arena, const Member *member G_GNUC_UNUSED) {
    atomic_store_explicit(&arena->held, false, memory_order_release);
}

HOT_LOOP static bool take_ticket(Arena *arena, const Member *member) {
    const unsigned ticket = atomic_fetch_add_explicit(&arena->next_ticket, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arena->serving, memory_order_acquire) != ticket)
        if (!spin(member)) return false;
    return true;
}

HOT_LOOP static void release_ticket(Arena *arena, const Member *member G_GNUC_UNUSED) {
    const unsigned next = atomic_load_explicit(&arena->serving, memory_order_relaxed) + 1;
    atomic_store_explicit(&arena->serving, next, memory_order_release);
}

/* Mellor-Crummey and Scott's: each waiter spins on a line of its own. */
HOT_LOOP static bool take_queued(Arena *arena, const Member *member) {
    Waiter *self = &arena->waiters[member->index];
    atomic_store_explicit(&self->next, NULL, memory_order_relaxed);
    atomic_store_explicit(&self->waiting, true, memory_order_relaxed);
    Waiter *ahead = atomic_exchange_explicit(&arena->last, self, memory_order_acq_rel);
    if (!ahead) return true;
    atomic_store_explicit(&ahead->next, self, memory_order_release);
    while (atomic_load_explicit(&self->waiting, memory_order_acquire))
        if (!spin(member)) return false;
    return true;
}

HOT_LOOP static void release_queued(Arena *arena, const Member *member) {
    Waiter *self = &arena->waiters[member->index], *expected = self;
    Waiter *next = atomic_load_explicit(&self->next, memory_order_acquire);
    if (!next && atomic_compare_exchange_strong(&arena->last, &expected, NULL)) return;
    for (; !next; next = atomic_load_explicit(&self->next, memory_order_acquire))
        if (!spin(member)) return;
    atomic_store_explicit(&next->waiting, false, memory_order_release);
}

HOT_LOOP static bool take_mutex(Arena *arena, const Member *member G_GNUC_UNUSED) {
    return pthread_mutex_lock(&arena->mutex) == 0;
}

HOT_LOOP static void release_mutex(Arena *arena, const Member *member G_GNUC_UNUSED) {
    pthread_mutex_unlock(&arena->mutex);
}

static const struct {
    bool (*take)(Arena *arena, const Member *member);
    void (*release)(Arena *arena, const Member *member);
} operations[LOCK_KINDS] = {{take_test_and_set, release_test_and_set},
                            {take_ticket, release_ticket},
                            {take_queued, release_queued},
                            {take_mutex, release_mutex}};

HOT_LOOP static void contend(const Member *member, void *context) {
    Arena *arena = context;
    uint64_t all = 0, acquisitions = 0;
    double last_s = now_s(), worst_s = 0;
    if (atomic_fetch_sub(&arena->absent, 1) == 1) arena->full_at_s = last_s;
    for (; !member_must_stop(member) && operations[arena->kind].take(arena, member); all++) {
        arena->guarded++;
        operations[arena->kind].release(arena, member);
        const double time_s = now_s();
        worst_s = MAX(worst_s, time_s - last_s);
        last_s = time_s;
        acquisitions += atomic_load_explicit(&arena->absent, memory_order_relaxed) == 0;
    }
    Waiter *self = &arena->waiters[member->index];
    self->all = all;
    self->acquisitions = acquisitions;
    self->left_at_s = now_s();
    self->worst_wait_s = fmax(worst_s, self->left_at_s - last_s);
}

LockFight lock_fight(LockKind kind, Team *team, double seconds) {
    const int threads = team_size(team);
    Arena arena = {kind, g_aligned_alloc0(threads, sizeof(Waiter), APART), threads, .mutex = PTHREAD_MUTEX_INITIALIZER};
    team_run_for(team, seconds, contend, &arena);
    LockFight fight = {.lost = -arena.guarded};
    uint64_t fewest = UINT64_MAX, most = 0;
    for (const Waiter *waiter = arena.waiters; waiter < arena.waiters + threads; waiter++) {
        fight.seconds = fmax(fight.seconds, waiter->left_at_s - arena.full_at_s);
        fight.lost += waiter->all;
        fight.acquisitions += waiter->acquisitions;
        fight.worst_wait_s = fmax(fight.worst_wait_s, waiter->worst_wait_s);
        fewest = MIN(fewest, waiter->acquisitions);
        most = MAX(most, waiter->acquisitions);
    }
    fight.fairness = most ? (double)fewest / most : NAN;
    g_aligned_free(arena.waiters);
    return fight;
}
