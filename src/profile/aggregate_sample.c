#include "profile/aggregate_sample.h"

#include "process/syscall_decode.h"
#include "profile/sampled_access.h"
#include "replay/ipc_estimator.h"
#include "symbols/kernel_locks.h"

enum { LOOK_BACK_BYTES = 48 };

static bool follows_system_call(Ledger *ledger, CodeAddress code, int64_t *number) {
    uint8_t before[LOOK_BACK_BYTES];
    if (!code.module || code.offset < sizeof before ||
        module_read(code.module, code.offset - sizeof before, before, sizeof before) != sizeof before ||
        !code_ends_in_system_call(before, sizeof before, number))
        return false;
    const void *replayed = g_hash_table_lookup(ledger->call_numbers, &code);
    if (replayed) *number = GPOINTER_TO_INT(replayed) - 1;
    return true;
}

static Chore *call_chore(Ledger *ledger, Thread *thread, int64_t number, const Registers *registers, Stack *stack) {
    uint64_t arguments[6];
    for (int i = 0; i < 6; i++) arguments[i] = registers_call_argument(registers->general, i);
    const Call call = call_describe(thread, number, arguments, stack->roles);
    Chore *chore =
        ledger_chore(ledger, call.for_lock ? ACTIVITY_LOCKING : ACTIVITY_CALLING, call.name, call.target, stack);
    if (!isnan(call.bytes)) {
        chore->bytes += call.bytes;
        chore->transfers++;
    }
    return chore;
}

static void add_sighting(Ledger *ledger, Chore *chore) {
    chore->sightings++;
    ledger->sightings++;
}

static bool accesses_memory(CodeAddress code) {
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    Instruction instruction;
    const size_t count = code.module ? module_read(code.module, code.offset, bytes, sizeof bytes) : 0;
    return instruction_decode(bytes, count, &instruction) && instruction.access_count;
}

/* NULL for an interrupt, which is not the program's doing. */
static Chore *kernel_chore(Ledger *ledger, Thread *thread, const Sample *sample, CodeAddress code, Stack *stack) {
    int64_t number = sample->extras ? sample->extras->call_number : -1;
    Chore *chore = NULL;
    const bool faulted = number < 0 && registers_show_fault(&sample->registers);
    if (!faulted && (number >= 0 || follows_system_call(ledger, code, &number)))
        chore = call_chore(ledger, thread, number, &sample->registers, stack);
    else if (faulted || (!faults_mark_registers && accesses_memory(code))) /* or, rarely, an interrupt */
        chore = ledger_chore(ledger, ACTIVITY_FAULTING, NULL, NULL, stack);
    const char *lock = chore && sample->kernel_pc ? kernel_lock_at(sample->kernel_pc) : NULL;
    return lock ? ledger_chore(ledger, ACTIVITY_KERNEL_LOCK, chore->name, lock, stack) : chore;
}

static Spot *add_to_spot(Ledger *ledger, const Sample *sample, CodeAddress code, Stack *stack) {
    Spot *spot = ledger_spot(ledger, code, true);
    if (!spot) return NULL;
    if (!spot->time) spot->time = g_new0(SpotTime, 1);
    note_sampled_access(spot, &sample->registers);
    spot->time->samples++;
    spot->time->seconds += sample->seconds;
    buckets_add(&spot->time->timeline, sample->time_s - ledger->start_s, sample->seconds);
    if (!spot->time->stack || stack->seconds > spot->time->stack->seconds) spot->time->stack = stack;
    return spot;
}

static Spot *fold_user_sample(Ledger *ledger, Thread *thread, const Sample *sample, CodeAddress code, Stack *stack) {
    ledger->user_s += sample->seconds;
    if (stack->roles & ROLE_ALLOCATOR) {
        Chore *chore = ledger_chore(ledger, ACTIVITY_ALLOCATING, stack->entry, NULL, stack);
        chore_add(ledger, chore, sample->tid, sample->time_s, sample->seconds);
        return NULL;
    }
    /* The kernel enters and leaves with interrupts off, so a timer that falls due then fires on the next instruction.
     */
    int64_t number;
    if (!follows_system_call(ledger, code, &number)) return add_to_spot(ledger, sample, code, stack);
    Chore *chore = call_chore(ledger, thread, number, &sample->registers, stack);
    chore_add(ledger, chore, sample->tid, sample->time_s, sample->seconds);
    add_sighting(ledger, chore);
    ledger->user_s -= sample->seconds;
    ledger->kernel_s += sample->seconds;
    ledger->crossing_s += sample->seconds;
    return NULL;
}

Spot *fold_sample(Ledger *ledger, const Sample *sample) {
    Thread *thread = program_thread(&ledger->program, sample->pid, sample->tid);
    Process *process = thread->process;
    thread->cpu = sample->cpu;
    if (sample->kind != SAMPLE_FAULT) thread->sampled_s = sample->time_s;
    if (!space_mapping(process->space, sample->registers.pc)) process_refresh(process, sample->tid, 0.002);
    const CodeAddress code = space_code(process->space, sample->registers.pc);
    Stack *stack = ledger_stack(ledger, process, &sample->registers, sample->stack, sample->stack_bytes);
    if (sample->kind != SAMPLE_FAULT) pace_remember(thread, sample);
    if (!stack) {
        ledger->unfocused_s += sample->seconds;
        ledger->unfocused_sightings += sample->kind == SAMPLE_FAULT;
        return NULL;
    }
    if (sample->kind == SAMPLE_FAULT) {
        add_sighting(ledger, ledger_chore(ledger, ACTIVITY_FAULTING, NULL, NULL, stack));
        return NULL;
    }
    ledger->samples++;
    stack->seconds += sample->seconds;
    if (ledger->serial) stack->serial_s += sample->seconds;
    if (sample->kind == SAMPLE_USER) return fold_user_sample(ledger, thread, sample, code, stack);
    ledger->kernel_s += sample->seconds;
    Chore *chore = kernel_chore(ledger, thread, sample, code, stack);
    if (chore) chore_add(ledger, chore, sample->tid, sample->time_s, sample->seconds);
    if (chore && sample->extras) add_sighting(ledger, chore);
    return NULL;
}

void fold_replayed_call(Ledger *ledger, Thread *thread, const Registers *registers, int instruction_bytes,
                        const uint8_t *stack_copy, size_t stack_bytes) {
    Registers after = *registers;
    after.pc += instruction_bytes;
    const int64_t number = registers_call_number(registers->general);
    const CodeAddress code = space_code(thread->process->space, after.pc);
    if (number >= 0)
        g_hash_table_insert(ledger->call_numbers, g_memdup2(&code, sizeof code), GINT_TO_POINTER(number + 1));
    Stack *stack = ledger_stack(ledger, thread->process, &after, stack_copy, stack_bytes);
    if (stack) add_sighting(ledger, call_chore(ledger, thread, number, &after, stack));
}
