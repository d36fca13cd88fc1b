#include "replay/window.h"

#include "linux/clock.h"
#include "linux/memory.h"

#include <string.h>

enum {
    PAGE_WORDS = WINDOW_PAGE_BYTES / sizeof(uint64_t),
    FEWEST_INSTRUCTIONS = 1000, /* even if each of them missed the cache, a window would hold more */
};

/* perf's snapshots have no vector registers, so a copy that branches on them may arrive by another path. */
#define MOST_UNCHECKED_TESTS 0.02 /* of its instructions */

typedef struct {
    const Window *window;
    const WindowReplay *replay;
    CountingRunner *runner;
    GHashTable *late_pages; /* as the copy was given them, by address */
    MemorySource memory, memory_at_goal;
} Attempt;

static const void *page_at(Attempt *attempt, const WindowEnd *end, uint64_t page) {
    const Window *window = attempt->window;
    for (size_t i = 0; i < window->page_count; i++)
        if (window->pages[i] == page) return end->words[i];
    const void *known = g_hash_table_lookup(attempt->late_pages, (void *)page);
    if (known || g_atomic_int_get(attempt->replay->abandon)) return known;
    const MemorySource *late = &attempt->replay->late;
    g_autofree void *bytes = g_malloc(WINDOW_PAGE_BYTES);
    if (late->read(late->context, page, bytes, WINDOW_PAGE_BYTES) != WINDOW_PAGE_BYTES) return NULL;
    g_hash_table_insert(attempt->late_pages, (void *)page, bytes);
    return g_steal_pointer(&bytes);
}

static size_t read_end(Attempt *attempt, const WindowEnd *end, uint64_t address, void *bytes, size_t count) {
    size_t done = 0;
    while (done < count) {
        const size_t offset = (address + done) % WINDOW_PAGE_BYTES,
                     part = MIN(count - done, WINDOW_PAGE_BYTES - offset);
        const char *page = page_at(attempt, end, address + done - offset);
        if (!page) break;
        memcpy((char *)bytes + done, page + offset, part);
        done += part;
    }
    return done;
}

static size_t read_first(void *attempt, uint64_t address, void *bytes, size_t count) {
    return read_end(attempt, &((Attempt *)attempt)->window->first, address, bytes, count);
}

static size_t read_last(void *attempt, uint64_t address, void *bytes, size_t count) {
    return read_end(attempt, &((Attempt *)attempt)->window->last, address, bytes, count);
}

static bool read_copy(const Attempt *attempt, uint64_t page, uint64_t *words) {
    const pid_t sandbox = sandbox_pid(counting_runner_sandbox(attempt->runner));
    return memory_read(sandbox, page, words, WINDOW_PAGE_BYTES) == WINDOW_PAGE_BYTES;
}

static bool has_changed(const Window *window, size_t page) {
    return memcmp(window->first.words[page], window->last.words[page], WINDOW_PAGE_BYTES) != 0;
}

/* An interpreter comes to the same pc and registers hundreds of times in a window. A word that tells those visits from
 * the last is given to the runner, which then passes them without a trap. */
static bool memory_has_arrived(const Attempt *attempt) {
    const Window *window = attempt->window;
    for (size_t page = 0; page < window->page_count; page++) {
        if (!has_changed(window, page)) continue;
        const uint64_t *first = window->first.words[page], *last = window->last.words[page];
        uint64_t words[PAGE_WORDS];
        const uint64_t *copy = read_copy(attempt, window->pages[page], words) ? words : first;
        for (size_t i = 0; i < PAGE_WORDS; i++) {
            if (first[i] == last[i] || copy[i] == last[i]) continue;
            counting_runner_require(attempt->runner, window->pages[page] + i * sizeof *last, last[i]);
            return false;
        }
    }
    return true;
}

static RunnerStop run_to_goal(const Attempt *attempt, double most_instructions) {
    for (;;) {
        const RunnerStop stop = counting_runner_resume(attempt->runner, &attempt->memory, &attempt->memory_at_goal);
        if (stop >= RUNNER_STUCK || (stop == RUNNER_AT_GOAL && memory_has_arrived(attempt))) return stop;
        if (now_s() > attempt->replay->deadline_s || g_atomic_int_get(attempt->replay->abandon) ||
            counting_runner_executed(attempt->runner).instructions > most_instructions)
            return RUNNER_PAUSED;
    }
}

/* A state that comes round again, as in a loop whose counter is in neither snapshot, says nothing of how many rounds
 * the thread made. */
static WindowVerdict judge(const Attempt *attempt, Executed *executed) {
    RunnerStop stop = run_to_goal(attempt, attempt->replay->most_instructions);
    if (stop != RUNNER_AT_GOAL) return stop == RUNNER_LOST ? WINDOW_LOST : WINDOW_MISSED;
    const Executed arrived = counting_runner_executed(attempt->runner);
    if (arrived.instructions < FEWEST_INSTRUCTIONS) return WINDOW_MISSED;
    if (!attempt->window->extras && arrived.vector_tests > MOST_UNCHECKED_TESTS * arrived.instructions)
        return WINDOW_MISSED;
    if (arrived.instructions < attempt->replay->usual_instructions / 4) {
        stop = run_to_goal(attempt, 2.1 * arrived.instructions);
        if (stop == RUNNER_LOST) return WINDOW_LOST;
        if (stop == RUNNER_AT_GOAL) return WINDOW_MISSED;
    }
    *executed = arrived;
    return WINDOW_VERIFIED;
}

/* After a miss the pages are also read again, for those that the kernel or another thread writes. */
static void tell_changes(const Attempt *attempt, bool missed) {
    const WindowReplay *replay = attempt->replay;
    void *page, *given;
    for (GHashTableIter each = iterator_over(attempt->late_pages); g_hash_table_iter_next(&each, &page, &given);) {
        uint64_t words[PAGE_WORDS];
        if ((read_copy(attempt, (uint64_t)page, words) && memcmp(words, given, sizeof words) != 0) ||
            (missed && replay->late.read(replay->late.context, (uint64_t)page, words, sizeof words) == sizeof words &&
             memcmp(words, given, sizeof words) != 0))
            replay->on_change(replay->late.context, (uint64_t)page);
    }
    for (size_t i = 0; i < attempt->window->page_count; i++)
        if (has_changed(attempt->window, i)) replay->on_change(replay->late.context, attempt->window->pages[i]);
}

static void keep_start(const Attempt *attempt, VerifiedWindow *verified) {
    const Window *window = attempt->window;
    for (size_t i = 0; i < window->page_count; i++)
        g_hash_table_insert(attempt->late_pages, (void *)window->pages[i],
                            g_memdup2(window->first.words[i], WINDOW_PAGE_BYTES));
    verified->pages = g_hash_table_ref(attempt->late_pages);
    verified->registers = window->first.registers;
    verified->extras = window->extras ? g_memdup2(window->extras, sizeof *window->extras) : NULL;
    verified->thread_pointer = window->thread_pointer;
    verified->seconds = window->seconds;
}

void verified_window_destroy(VerifiedWindow *verified) {
    if (verified->pages) g_hash_table_unref(verified->pages);
    g_free(verified->extras);
    g_free(verified);
}

WindowVerdict window_replay(const Window *window, CountingRunner *runner, const WindowReplay *replay,
                            VerifiedWindow *verified) {
    g_autoptr(GHashTable) late_pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Attempt attempt = {window, replay, runner, late_pages, {read_first, &attempt}, {read_last, &attempt}};
    const RunnerJob job = {&window->first.registers, &window->last.registers, window->extras,
                           window->thread_pointer,   replay->same_code,       attempt.memory};
    if (!counting_runner_start(runner, &job)) return WINDOW_LOST;
    const WindowVerdict verdict = judge(&attempt, &verified->executed);
    if (g_atomic_int_get(replay->abandon)) return WINDOW_MISSED;
    tell_changes(&attempt, verdict != WINDOW_VERIFIED);
    if (verdict == WINDOW_VERIFIED) keep_start(&attempt, verified);
    return verdict;
}
