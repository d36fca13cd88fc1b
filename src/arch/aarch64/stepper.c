/* Single-steps the copy, and acts out the few instructions that would not survive that. */
#include "arch/stepper.h"

#include "arch/a64.h"
#include "linux/clock.h"
#include "linux/memory.h"

#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#ifndef PTRACE_SYSEMU_SINGLESTEP
#define PTRACE_SYSEMU_SINGLESTEP 32
#endif

enum { MAX_FAULTS_IN_ONE_STEP = 8 };

const double stepper_step_s = 20e-6;

struct Stepper {
    Sandbox *sandbox;
    size_t page_bytes;
    GHashTable *code; /* the words of each page that has run in this replay, by its address */
    Registers registers;
    uint64_t from_exclusive; /* slots whose values come from the last exclusive load */
    bool lost;
};

Stepper *stepper_create(GError **error) {
    Sandbox *sandbox = sandbox_create(getpagesize(), 0, error);
    if (!sandbox) return NULL;
    Stepper *stepper = g_new(Stepper, 1);
    *stepper = (Stepper){sandbox, getpagesize(), g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return stepper;
}

void stepper_destroy(Stepper *stepper) {
    g_hash_table_unref(stepper->code);
    sandbox_destroy(stepper->sandbox);
    g_free(stepper);
}

Sandbox *stepper_sandbox(Stepper *stepper) {
    return stepper->sandbox;
}

/* The code is read from the copy once that can no longer change it, so what is decoded is what runs. */
static bool fetch(Stepper *stepper, const MemorySource *source, uint32_t *word) {
    const uint64_t pc = stepper->registers.pc, page = pc & -stepper->page_bytes;
    uint32_t *words = g_hash_table_lookup(stepper->code, (void *)page);
    if (!words) {
        g_hash_table_insert(stepper->code, (void *)page, words = g_malloc(stepper->page_bytes));
        if (!sandbox_page_in_code(stepper->sandbox, page, source) ||
            memory_read(sandbox_pid(stepper->sandbox), page, words, stepper->page_bytes) != stepper->page_bytes)
            return false;
    }
    *word = words[(pc - page) / sizeof *word];
    return pc % sizeof *word == 0;
}

/* An exclusive pair that stores something other than a function of what it loaded is a swap, as in taking a lock. */
static void follow_exclusive(Stepper *stepper, uint32_t word, Instruction *instruction) {
    const bool derived = instruction->reads & stepper->from_exclusive;
    if (a64_is_store_exclusive(word) && !derived) instruction->operation = OP_SWAP;
    if (a64_is_load_exclusive(word))
        stepper->from_exclusive = instruction->writes;
    else
        stepper->from_exclusive =
            (stepper->from_exclusive & ~instruction->writes) | (derived ? instruction->writes : 0);
}

static bool go_to(Stepper *stepper, uint64_t pc) {
    stepper->registers.pc = pc;
    return thread_write(sandbox_pid(stepper->sandbox), &stepper->registers, NULL);
}

static bool skip(Stepper *stepper) {
    return go_to(stepper, stepper->registers.pc + A64_INSTRUCTION_BYTES);
}

static uint64_t value_of(const Stepper *stepper, uint32_t word, int at) {
    return a64_general(word, at) ? stepper->registers.general[a64_bits(word, at + 4, at)] : 0;
}

/* Every step clears the exclusive monitor, so the store would fail for ever. The copy is alone, so it succeeds. */
static bool store_exclusive(Stepper *stepper, const MemorySource *source, uint32_t word, const MemoryAccess *access) {
    const uint64_t address = a64_address(access, stepper->registers.general, 0), second = value_of(stepper, word, 10);
    uint64_t data[2] = {value_of(stepper, word, 0)};
    if (a64_bits(word, 21, 21)) memcpy((char *)data + access->bytes / 2, &second, access->bytes / 2);
    sandbox_page_in(stepper->sandbox, address, source); /* usually the load has done that */
    if (memory_write(sandbox_pid(stepper->sandbox), address, data, access->bytes) != access->bytes) return false;
    if (a64_general(word, 16)) stepper->registers.general[a64_bits(word, 20, 16)] = 0;
    return skip(stepper);
}

static bool single_step(Stepper *stepper, const MemorySource *source) {
    for (int faults = 0; faults <= MAX_FAULTS_IN_ONE_STEP; faults++) {
        siginfo_t stop;
        stepper->lost = !sandbox_resume(stepper->sandbox, PTRACE_SYSEMU_SINGLESTEP, &stop);
        if (stepper->lost) break;
        if (stop.si_signo == SIGTRAP) return thread_read(sandbox_pid(stepper->sandbox), &stepper->registers, NULL);
        if (stop.si_signo != SIGSEGV || stop.si_code != SEGV_MAPERR ||
            !sandbox_page_in(stepper->sandbox, (uint64_t)stop.si_addr, source))
            break;
    }
    return false;
}

/* The copy has other keys than the program, so return addresses are stripped where they would be signed or checked. */
static bool signs_or_checks_link(uint32_t word) {
    return (word & 0xffffff1f) == 0xd503231f || (word & 0xfffffbff) == 0xd65f0bff;
}

static bool advance(Stepper *stepper, const MemorySource *source, uint32_t word, const Instruction *instruction) {
    if (a64_is_store_exclusive(word)) return store_exclusive(stepper, source, word, instruction->accesses);
    if (instruction->operation == OP_PAUSE) return skip(stepper); /* no event would come to end a wait */
    if (!signs_or_checks_link(word)) return single_step(stepper, source);
    const uint64_t link = stepper->registers.general[A64_LINK] &= A64_ADDRESS_MASK;
    return instruction->operation == OP_RETURN ? go_to(stepper, link) : skip(stepper);
}

/* Arm's cores take no longer over denormal numbers, so no step is marked for them. */
static bool take_step(Stepper *stepper, const StepperJob *job) {
    uint32_t word;
    Instruction instruction;
    if (!fetch(stepper, &job->memory, &word) || !instruction_decode((uint8_t *)&word, sizeof word, &instruction))
        return false;
    follow_exclusive(stepper, word, &instruction);
    const Step step = {&instruction, stepper->registers.pc, stepper->registers.general};
    return job->visit(job->context, &step) && instruction.operation < OP_SYSTEM_CALL &&
           advance(stepper, &job->memory, word, &instruction);
}

bool stepper_run(Stepper *stepper, const StepperJob *job) {
    g_hash_table_remove_all(stepper->code);
    stepper->from_exclusive = 0;
    if (!sandbox_reset(stepper->sandbox, job->registers, job->extras, job->thread_pointer) ||
        !thread_read(sandbox_pid(stepper->sandbox), &stepper->registers, NULL))
        return false;
    for (size_t steps = 0; steps < job->enough_steps && now_s() <= job->deadline_s && take_step(stepper, job);) steps++;
    return !stepper->lost;
}
