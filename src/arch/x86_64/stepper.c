#include "arch/stepper.h"

#include "arch/x86_64/arena.h"
#include "arch/x86_64/names.h"
#include "arch/x86_64/translate.h"
#include "linux/clock.h"

#include <string.h>
#include <sys/ptrace.h>

enum {
    MXCSR_OFFSET = 24, /* in the XSAVE area */
    MXCSR_STATUS_BITS = 0x3f,
    MXCSR_DENORMAL = 0x12, /* a denormal operand, or underflow */
    MXCSR_ALL_MASKED = 0x1f80,
    MXCSR_FLUSH_TO_ZERO = 0x8000,
    MAX_FAULTS_IN_ONE_STEP = 8, /* a long `rep stos` teaches nothing more */
};

/* As recorder.S pushes it. */
typedef struct {
    uint64_t general[GENERAL_COUNT];
    uint64_t float_status, return_address, number;
} LogEntry;

G_STATIC_ASSERT(LOG_BYTES % sizeof(LogEntry) == 0); /* so that a full log faults on an entry's first word */

#define LOG_START (ARENA_ADDRESS + LOG_OFFSET)
#define LOG_END (LOG_START + LOG_BYTES)

const double stepper_step_s = 100e-9;

struct Stepper {
    Sandbox *sandbox;
    Translator translator;
    uint64_t unread; /* the log has been visited from its end down to here */
    bool status_is_fresh;
    int faults_in_step;
    size_t steps;
};

static uint64_t *cell(Stepper *stepper, size_t offset) {
    return (uint64_t *)(sandbox_arena(stepper->sandbox) + CELLS_OFFSET + offset);
}

Stepper *stepper_create(GError **error) {
    Sandbox *sandbox = sandbox_create(LOG_BYTES + PAGE_BYTES, CODE_BYTES + TABLE_BYTES, error);
    if (!sandbox) return NULL;
    Stepper *stepper = g_new0(Stepper, 1);
    stepper->sandbox = sandbox;
    translator_init(&stepper->translator, sandbox_arena(sandbox));
    return stepper;
}

void stepper_destroy(Stepper *stepper) {
    translator_deinit(&stepper->translator);
    sandbox_destroy(stepper->sandbox);
    g_free(stepper);
}

Sandbox *stepper_sandbox(Stepper *stepper) {
    return stepper->sandbox;
}

/* The copy can write to the log, so nothing in it is trusted. */
static bool visit_new_steps(Stepper *stepper, const StepperJob *job) {
    const uint64_t cursor = *cell(stepper, CELL_LOG_CURSOR);
    if (cursor < LOG_START || cursor > stepper->unread || (cursor - LOG_START) % sizeof(LogEntry)) return false;
    if (cursor < stepper->unread) stepper->faults_in_step = 0;
    while (stepper->unread > cursor) {
        stepper->unread -= sizeof(LogEntry);
        const LogEntry *logged = (const void *)(sandbox_arena(stepper->sandbox) + (stepper->unread - ARENA_ADDRESS));
        if (logged->number >= stepper->translator.entries->len) return false;
        const Translated *entry = &g_array_index(stepper->translator.entries, Translated, logged->number);
        const bool denormal = (logged->float_status & MXCSR_DENORMAL) && !(logged->float_status & MXCSR_FLUSH_TO_ZERO);
        const Step step = {&entry->instruction, entry->pc, logged->general, stepper->status_is_fresh && denormal};
        stepper->status_is_fresh = logs_float_status(&entry->instruction);
        stepper->steps++;
        if (!job->visit(job->context, &step)) return false;
    }
    return true;
}

static bool empty_log(Stepper *stepper) {
    Registers registers;
    const pid_t pid = sandbox_pid(stepper->sandbox);
    if (stepper->unread != LOG_START || !thread_read(pid, &registers, NULL)) return false;
    registers.general[RSP] = *cell(stepper, CELL_LOG_CURSOR) = stepper->unread = LOG_END;
    return thread_write(pid, &registers, NULL);
}

static bool clear_obstacle(Stepper *stepper, const StepperJob *job, const siginfo_t *stop) {
    const uint64_t address = (uint64_t)stop->si_addr;
    if (stop->si_signo == SIGTRAP) return translate(&stepper->translator, *cell(stepper, CELL_NEXT_PC), &job->memory);
    if (stop->si_signo != SIGSEGV || stop->si_code != SEGV_MAPERR) return false;
    if (address == LOG_START - sizeof(uint64_t)) return empty_log(stepper);
    return ++stepper->faults_in_step <= MAX_FAULTS_IN_ONE_STEP &&
           sandbox_page_in(stepper->sandbox, address, &job->memory);
}

static uint32_t float_control_of(const ThreadExtras *extras) {
    uint32_t control = 0;
    if (extras && extras->vector_bytes) memcpy(&control, extras->vectors + MXCSR_OFFSET, sizeof control);
    return (control & ~MXCSR_STATUS_BITS) | MXCSR_ALL_MASKED;
}

bool stepper_run(Stepper *stepper, const StepperJob *job) {
    if (!job->same_code || !translator_has_room(&stepper->translator)) translator_forget(&stepper->translator);
    *cell(stepper, CELL_LOG_CURSOR) = stepper->unread = LOG_END;
    *cell(stepper, CELL_NEXT_PC) = job->registers->pc;
    *cell(stepper, CELL_FLOAT_CLEAN) = float_control_of(job->extras);
    stepper->status_is_fresh = false;
    stepper->faults_in_step = stepper->steps = 0;
    Registers start = *job->registers;
    start.pc = translator_dispatch_address();
    if (!sandbox_reset(stepper->sandbox, &start, job->extras, job->thread_pointer)) return false;
    for (siginfo_t stop; sandbox_resume(stepper->sandbox, PTRACE_SYSEMU, &stop);)
        if (!visit_new_steps(stepper, job) || stepper->steps >= job->enough_steps || now_s() > job->deadline_s ||
            !clear_obstacle(stepper, job, &stop))
            return true;
    return false;
}
