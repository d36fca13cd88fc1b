#include "profile/aggregate_sample.h"

#include "process/syscall_decode.h"
#include "profile/sampled_access.h"
#include "replay/ipc_estimator.h"
#include "symbols/kernel_locks.h"

enum { LOOK_BACK_BYTES = 48 };

static bool follows_system_call(Aggregator *aggregator, CodeAddress code, int64_t *number) {
    uint8_t before[LOOK_BACK_BYTES];
    if (!code.module || code.offset < sizeof before ||
        module_read(code.module, code.offset - sizeof before, before, sizeof before) != sizeof before ||
        !code_ends_in_system_call(before, sizeof before, number))
        return false;
    const void *replayed = g_hash_table_lookup(aggregator->call_numbers, &code);
    if (replayed) *number = GPOINTER_TO_INT(replayed) - 1;
    return true;
}

static Activity *call_activity(Aggregator *aggregator, Thread *thread, int64_t number, const Registers *registers,
                               Stack *stack) {
    uint64_t arguments[6];
    for (int i = 0; i < 6; i++) arguments[i] = registers_call_argument(registers->general, i);
    const Call call = call_describe(thread, number, arguments, stack->roles);
    Activity *activity = aggregator_activity(aggregator, call.for_lock ? ACTIVITY_LOCKING : ACTIVITY_CALLING, call.name,
                                             call.target, stack);
    if (!isnan(call.bytes)) {
        activity->bytes += call.bytes;
        activity->transfers++;
    }
    return activity;
}

static void add_sighting(Aggregator *aggregator, Activity *activity) {
    activity->sightings++;
    aggregator->sightings++;
}

static bool accesses_memory(CodeAddress code) {
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    Instruction instruction;
    const size_t count = code.module ? module_read(code.module, code.offset, bytes, sizeof bytes) : 0;
    return instruction_decode(bytes, count, &instruction) && instruction.access_count;
}

/* NULL for an interrupt, which is not the program's doing. */
static Activity *kernel_activity(Aggregator *aggregator, Thread *thread, const Sample *sample, CodeAddress code,
                                 Stack *stack) {
    int64_t number = sample->extras ? sample->extras->call_number : -1;
    Activity *activity = NULL;
    const bool faulted = number < 0 && registers_show_fault(&sample->registers);
    if (!faulted && (number >= 0 || follows_system_call(aggregator, code, &number)))
        activity = call_activity(aggregator, thread, number, &sample->registers, stack);
    else if (faulted || (!faults_mark_registers && accesses_memory(code))) /* or, rarely, an interrupt */
        activity = aggregator_activity(aggregator, ACTIVITY_FAULTING, NULL, NULL, stack);
    const char *lock = activity && sample->kernel_pc ? kernel_lock_at(sample->kernel_pc) : NULL;
    return lock ? aggregator_activity(aggregator, ACTIVITY_KERNEL_LOCK, activity->name, lock, stack) : activity;
}

static InstructionStats *add_to_instruction(Aggregator *aggregator, const Sample *sample, CodeAddress code,
                                            Stack *stack) {
    InstructionStats *stats = aggregator_instruction(aggregator, code, true);
    if (!stats) return NULL;
    if (!stats->time) stats->time = g_new0(SampledTime, 1);
    note_sampled_access(stats, &sample->registers);
    stats->time->samples++;
    stats->time->seconds += sample->seconds;
    buckets_add(&stats->time->timeline, sample->time_s - aggregator->start_s, sample->seconds);
    if (!stats->time->stack || stack->seconds > stats->time->stack->seconds) stats->time->stack = stack;
    return stats;
}

static InstructionStats *fold_user_sample(Aggregator *aggregator, Thread *thread, const Sample *sample,
                                          CodeAddress code, Stack *stack) {
    aggregator->user_s += sample->seconds;
    if (stack->roles & ROLE_ALLOCATOR) {
        Activity *activity = aggregator_activity(aggregator, ACTIVITY_ALLOCATING, stack->entry, NULL, stack);
        activity_add(aggregator, activity, sample->tid, sample->time_s, sample->seconds);
        return NULL;
    }
    /* The kernel enters and leaves with interrupts off, so a timer that falls due then fires on the next instruction.
     */
    int64_t number;
    if (!follows_system_call(aggregator, code, &number)) return add_to_instruction(aggregator, sample, code, stack);
    Activity *activity = call_activity(aggregator, thread, number, &sample->registers, stack);
    activity_add(aggregator, activity, sample->tid, sample->time_s, sample->seconds);
    add_sighting(aggregator, activity);
    aggregator->user_s -= sample->seconds;
    aggregator->kernel_s += sample->seconds;
    aggregator->crossing_s += sample->seconds;
    return NULL;
}

InstructionStats *fold_sample(Aggregator *aggregator, const Sample *sample) {
    Thread *thread = program_thread(&aggregator->program, sample->pid, sample->tid);
    Process *process = thread->process;
    thread->cpu = sample->cpu;
    if (sample->kind != SAMPLE_FAULT) thread->sampled_s = sample->time_s;
    if (!space_mapping(process->space, sample->registers.pc)) process_refresh(process, sample->tid, 0.002);
    const CodeAddress code = space_code(process->space, sample->registers.pc);
    Stack *stack = aggregator_stack(aggregator, thread, &sample->registers, sample->stack, sample->stack_bytes,
                                    sample->links, sample->link_count);
    if (sample->kind != SAMPLE_FAULT) register_history_add(thread, sample);
    if (!stack) {
        aggregator->unfocused_s += sample->seconds;
        aggregator->unfocused_sightings += sample->kind == SAMPLE_FAULT;
        return NULL;
    }
    if (sample->kind == SAMPLE_FAULT) {
        add_sighting(aggregator, aggregator_activity(aggregator, ACTIVITY_FAULTING, NULL, NULL, stack));
        return NULL;
    }
    aggregator->samples++;
    stack->seconds += sample->seconds;
    if (aggregator->serial) stack->serial_s += sample->seconds;
    if (sample->kind == SAMPLE_USER) return fold_user_sample(aggregator, thread, sample, code, stack);
    aggregator->kernel_s += sample->seconds;
    Activity *activity = kernel_activity(aggregator, thread, sample, code, stack);
    if (activity) activity_add(aggregator, activity, sample->tid, sample->time_s, sample->seconds);
    if (activity && sample->extras) add_sighting(aggregator, activity);
    return NULL;
}

void fold_replayed_call(Aggregator *aggregator, Thread *thread, const Registers *registers, int instruction_bytes,
                        const uint8_t *stack_copy, size_t stack_bytes) {
    Registers after = *registers;
    after.pc += instruction_bytes;
    const int64_t number = registers_call_number(registers->general);
    const CodeAddress code = space_code(thread->process->space, after.pc);
    if (number >= 0)
        g_hash_table_insert(aggregator->call_numbers, g_memdup2(&code, sizeof code), GINT_TO_POINTER(number + 1));
    Stack *stack = aggregator_stack(aggregator, thread, &after, stack_copy, stack_bytes, NULL, 0);
    if (stack) add_sighting(aggregator, call_activity(aggregator, thread, number, &after, stack));
}
