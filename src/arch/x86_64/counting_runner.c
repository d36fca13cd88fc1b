#include "arch/counting_runner.h"

#include "arch/x86_64/arena.h"
#include "arch/x86_64/names.h"
#include "arch/x86_64/translate.h"
#include "linux/memory.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { FUEL = 30000, MOST_TRAPS_UNPAUSED = 100, MOST_READ_BYTES = 256 * KIB };

struct CountingRunner {
    Sandbox *sandbox;
    Translator translator;
    unsigned required;
};

static uint64_t *cell(const CountingRunner *runner, size_t offset) {
    return (uint64_t *)(runner->translator.arena + CELLS_OFFSET + offset);
}

CountingRunner *counting_runner_create(GError **error) {
    Sandbox *sandbox = sandbox_create(LOG_BYTES + PAGE_BYTES, CODE_BYTES + TABLE_BYTES, error);
    if (!sandbox) return NULL;
    CountingRunner *runner = g_new0(CountingRunner, 1);
    runner->sandbox = sandbox;
    translator_init(&runner->translator, sandbox_arena(sandbox));
    runner->translator.counts = true;
    return runner;
}

void counting_runner_destroy(CountingRunner *runner) {
    translator_deinit(&runner->translator);
    sandbox_destroy(runner->sandbox);
    g_free(runner);
}

Sandbox *counting_runner_sandbox(CountingRunner *runner) {
    return runner->sandbox;
}

void counting_runner_require(CountingRunner *runner, uint64_t address, uint64_t value) {
    uint64_t *word = cell(runner, CELL_GOAL_WORDS + 16 * (runner->required++ % GOAL_WORDS));
    word[0] = address;
    word[1] = value;
}

bool counting_runner_start(CountingRunner *runner, const RunnerJob *job) {
    Translator *translator = &runner->translator;
    if (!job->same_code || !translator_has_room(translator)) translator_forget(translator);
    translator_link(translator);
    memset(translator->arena + LOG_OFFSET, 0, LOG_BYTES + PAGE_BYTES);
    *cell(runner, CELL_FUEL) = FUEL;
    *cell(runner, CELL_NEXT_PC) = job->start->pc;
    memcpy(cell(runner, CELL_GOAL_REGISTERS), job->goal->general, GENERAL_COUNT * sizeof(uint64_t));
    for (int i = 0; i < GOAL_WORDS; i++) /* a cell that stays 0 */
        counting_runner_require(runner, ARENA_ADDRESS + CELLS_OFFSET + CELL_LOG_CURSOR, 0);
    Registers start = *job->start;
    start.pc = translator_dispatch_address();
    return translator_set_goal(translator, job->goal->pc, &job->memory) &&
           sandbox_reset(runner->sandbox, &start, job->extras, job->thread_pointer);
}

static bool fill_buffer(CountingRunner *runner, uint64_t address, size_t count, const MemorySource *memory,
                        const MemorySource *memory_at_goal) {
    g_autofree uint8_t *bytes = count <= MOST_READ_BYTES ? g_malloc(count + 1) : NULL;
    if (!bytes || memory_at_goal->read(memory_at_goal->context, address, bytes, count) != count) return false;
    for (uint64_t page = address & -PAGE_BYTES; page < address + count; page += PAGE_BYTES)
        sandbox_page_in(runner->sandbox, page, memory);
    return memory_write(sandbox_pid(runner->sandbox), address, bytes, count) == count;
}

/* Takes the usual outcome: no signal was blocked, or all was moved. If that is wrong, the goal is not reached. */
static bool step_over_call(CountingRunner *runner, const MemorySource *memory, const MemorySource *memory_at_goal) {
    const pid_t pid = sandbox_pid(runner->sandbox);
    Registers registers;
    if (!thread_read(pid, &registers, NULL)) return false;
    uint64_t *general = registers.general;
    const int64_t number = registers_call_number(general);
    if (number != SYS_rt_sigprocmask && number != SYS_write &&
        (number != SYS_read || !fill_buffer(runner, general[RSI], general[RDX], memory, memory_at_goal)))
        return false;
    if (number == SYS_rt_sigprocmask && general[RDX]) memory_write(pid, general[RDX], &(uint64_t){0}, sizeof(uint64_t));
    general[RAX] = number == SYS_rt_sigprocmask ? 0 : general[RDX];
    general[RCX] = *cell(runner, CELL_NEXT_PC);
    general[R11] = registers.flags;
    return thread_write(pid, &registers, NULL);
}

static bool clear_obstacle(CountingRunner *runner, const siginfo_t *stop, const MemorySource *memory) {
    if (stop->si_signo == SIGSEGV)
        return stop->si_code == SEGV_MAPERR && sandbox_page_in(runner->sandbox, (uint64_t)stop->si_addr, memory);
    if (stop->si_signo != SIGTRAP) return false;
    return translate(&runner->translator, *cell(runner, CELL_NEXT_PC), memory);
}

RunnerStop counting_runner_resume(CountingRunner *runner, const MemorySource *memory,
                                  const MemorySource *memory_at_goal) {
    for (int traps = 0; traps < MOST_TRAPS_UNPAUSED; traps++) {
        siginfo_t stop;
        *cell(runner, CELL_TRAP) = TRAP_UNTRANSLATED;
        if (!sandbox_resume(runner->sandbox, PTRACE_SYSEMU, &stop)) return RUNNER_LOST;
        const Trap trap = *cell(runner, CELL_TRAP);
        if (trap == TRAP_AT_GOAL) return RUNNER_AT_GOAL;
        if (trap == TRAP_NO_FUEL) {
            *cell(runner, CELL_FUEL) = FUEL;
            translator_link(&runner->translator);
            break;
        }
        if (!(trap == TRAP_SYSTEM_CALL ? step_over_call(runner, memory, memory_at_goal)
                                       : clear_obstacle(runner, &stop, memory)))
            return RUNNER_STUCK;
    }
    return RUNNER_PAUSED;
}

Executed counting_runner_executed(const CountingRunner *runner) {
    const uint32_t *counts = (const uint32_t *)(runner->translator.arena + LOG_OFFSET);
    Executed executed = {0};
    for (guint i = 0; i < runner->translator.entries->len; i++)
        if (counts[i])
            executed_add(&executed, &g_array_index(runner->translator.entries, Translated, i).instruction, counts[i]);
    return executed;
}
