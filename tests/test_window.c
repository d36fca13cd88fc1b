/* A window is verified only if its replay arrives where the thread did. The oracle is the kernel's single-step. */
#include "linux/memory.h"
#include "replay/window.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 5003 };

typedef struct {
    pid_t pid;
    Window *window;
    ThreadExtras extras;
    CountingRunner *runner;
    int changes;
} Fixture;

static _Alignas(WINDOW_PAGE_BYTES) volatile uint64_t counters[2][WINDOW_PAGE_BYTES / sizeof(uint64_t)];

/* Its registers are the same in every round, as an interpreter's are. The step lies in a page of its own. */
G_GNUC_NORETURN static void count_for_ever(bool compares_floats G_GNUC_UNUSED) {
    counters[1][0] = 3;
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    raise(SIGSTOP);
#ifdef __x86_64__
    if (compares_floats) __asm__ volatile("1: comiss %%xmm1, %%xmm0; incq %0; jmp 1b" : "+m"(counters[0][0]));
    __asm__ volatile("1: mov %1, %%rax; add %%rax, %0; xor %%eax, %%eax; jmp 1b"
                     : "+m"(counters[0][0])
                     : "m"(counters[1][0])
                     : "rax");
#endif
    _exit(0);
}

static void step_and_snapshot(Fixture *fixture, int steps, WindowEnd *end) {
    for (int i = 0; i < steps; i++) {
        g_assert_cmpint(ptrace(PTRACE_SINGLESTEP, fixture->pid, 0, 0), ==, 0);
        waitpid(fixture->pid, NULL, 0);
    }
    g_assert_true(thread_read(fixture->pid, &end->registers, &fixture->extras));
    g_assert_true(memory_read(fixture->pid, fixture->window->pages[0], end->words[0], WINDOW_PAGE_BYTES));
}

static void set_up(Fixture *fixture, const void *compares_floats) {
    fixture->pid = fork();
    if (!fixture->pid) count_for_ever(compares_floats);
    waitpid(fixture->pid, NULL, 0);
    Window *window = fixture->window = g_new0(Window, 1);
    window->pages[window->page_count++] = (uint64_t)counters[0];
    step_and_snapshot(fixture, STEPS, &window->first);
    step_and_snapshot(fixture, STEPS, &window->last);
    fixture->runner = counting_runner_create(NULL);
    g_assert_nonnull(fixture->runner);
}

static void tear_down(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    kill(fixture->pid, SIGKILL);
    waitpid(fixture->pid, NULL, 0);
    counting_runner_destroy(fixture->runner);
    g_free(fixture->window);
}

static size_t read_target(void *fixture, uint64_t address, void *bytes, size_t count) {
    return memory_read(((Fixture *)fixture)->pid, address, bytes, count);
}

static void note_change(void *fixture, uint64_t page) {
    ((Fixture *)fixture)->changes += page == (uint64_t)counters[0];
}

static WindowVerdict replay(Fixture *fixture, bool same_code, Executed *executed) {
    const WindowReplay replay = {
        {read_target, fixture}, same_code, 100 * STEPS, INFINITY, &(int){0}, INFINITY, note_change};
    g_autoptr(VerifiedWindow) verified = g_new0(VerifiedWindow, 1);
    const WindowVerdict verdict = window_replay(fixture->window, fixture->runner, &replay, verified);
    g_assert_cmpint(verified->pages != NULL, ==, verdict == WINDOW_VERIFIED);
    *executed = verified->executed;
    return verdict;
}

static void test_counts_are_exact(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    for (int round = 0; round < 3; round++) {
        Executed executed;
        g_assert_cmpint(replay(fixture, round > 0, &executed), ==, WINDOW_VERIFIED);
        g_assert_cmpfloat(executed.instructions, ==, STEPS);
        g_assert_cmpfloat_with_epsilon(executed.branches, STEPS / 4.0, 1);
        g_assert_cmpfloat_with_epsilon(executed.loads, STEPS / 2.0, 2);
        g_assert_cmpfloat_with_epsilon(executed.stores, STEPS / 4.0, 1);
        fixture->window->first = fixture->window->last;
        step_and_snapshot(fixture, STEPS, &fixture->window->last);
    }
}

static void test_memory_changed_under_it(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    g_assert_true(memory_write(fixture->pid, (uint64_t)counters[1], &(uint64_t){1 << 20}, sizeof(uint64_t)));
    g_assert_cmpint(replay(fixture, false, &(Executed){0}), ==, WINDOW_MISSED);
}

static void test_another_thread_wrote(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    fixture->window->last.words[0][9]++;
    g_assert_cmpint(replay(fixture, false, &(Executed){0}), ==, WINDOW_MISSED);
}

static void test_registers_alone_prove_nothing(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    fixture->window->page_count = 0;
    g_assert_cmpint(replay(fixture, false, &(Executed){0}), ==, WINDOW_MISSED);
    g_assert_cmpint(fixture->changes, ==, 1);
}

static void test_floats_need_their_registers(Fixture *fixture, const void *data G_GNUC_UNUSED) {
    g_assert_cmpint(replay(fixture, false, &(Executed){0}), ==, WINDOW_MISSED);
    fixture->window->extras = &fixture->extras;
    g_assert_cmpint(replay(fixture, false, &(Executed){0}), ==, WINDOW_VERIFIED);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
#ifdef __x86_64__
    const bool translates = true;
#else
    const bool translates = false;
#endif
    if (!translates) return g_test_run();
    g_test_add("/window/counts-are-exact", Fixture, NULL, set_up, test_counts_are_exact, tear_down);
    g_test_add("/window/memory-changed-under-it", Fixture, NULL, set_up, test_memory_changed_under_it, tear_down);
    g_test_add("/window/another-thread-wrote", Fixture, NULL, set_up, test_another_thread_wrote, tear_down);
    g_test_add("/window/registers-alone-prove-nothing", Fixture, NULL, set_up, test_registers_alone_prove_nothing,
               tear_down);
    g_test_add("/window/floats-need-their-registers", Fixture, "floats", set_up, test_floats_need_their_registers,
               tear_down);
    return g_test_run();
}
