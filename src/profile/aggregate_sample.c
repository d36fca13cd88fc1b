#include "profile/aggregate_sample.h"

#include "process/syscall_decode.h"
#include "profile/sampled_access.h"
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

static SystemCall call_in(int64_t number, const Registers *registers) {
    SystemCall call = {number};
    for (int i = 0; i < 6; i++) call.arguments[i] = registers_call_argument(registers->general, i);
    return call;
}

static Activity *call_activity(Aggregator *aggregator, Thread *thread, const SystemCall *made, Stack *stack) {
    const Call call = call_describe(thread, made->number, made->arguments, stack->roles);
    Activity *activity = aggregator_activity(
        aggregator, call.wait == WAIT_LOCK && call.descriptor < 0 ? ACTIVITY_LOCKING : ACTIVITY_CALLING, call.name,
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
    SystemCall call = sample->extras ? sample->extras->call : call_in(-1, &sample->registers);
    Activity *activity = NULL;
    const bool faulted = call.number < 0 && registers_show_fault(&sample->registers);
    if (!faulted && (call.number >= 0 || follows_system_call(aggregator, code, &call.number)))
        activity = call_activity(aggregator, thread, &call, stack);
    else if (faulted || (!faults_mark_registers && accesses_memory(code))) /* or, rarely, an interrupt */
        activity = aggregator_activity(aggregator, ACTIVITY_FAULTING, NULL, NULL, stack);
    const char *lock = activity && sample->kernel_pc ? kernel_lock_at(sample->kernel_pc) : NULL;
    return lock ? aggregator_activity(aggregator, ACTIVITY_KERNEL_LOCK, activity->name, lock, stack) : activity;
}

static InstructionStats *add_to_instruction(Aggregator *aggregator, const Sample *sample, CodeAddress code,
                                            Stack *stack) {
    InstructionStats *stats = instruction_add(aggregator->instructions, code, true);
    if (!stats) return NULL;
    if (!stats->time) stats->time = g_new0(SampledTime, 1);
    note_sampled_access(stats, &sample->registers);
    stats->time->samples++;
    stats->time->seconds += sample->seconds;
    buckets_add(&stats->time->timeline, sample->time_s - aggregator->start_s, sample->seconds);
    if (!stats->time->stack || stack->seconds > stats->time->stack->seconds) stats->time->stack = stack;
    return stats;
}

static InstructionStats *add_user_sample(Aggregator *aggregator, Thread *thread, const Sample *sample, CodeAddress code,
                                         Stack *stack) {
    aggregator->user_s += sample->seconds;
    if (stack->roles & ROLE_ALLOCATOR) {
        Activity *activity = aggregator_activity(aggregator, ACTIVITY_ALLOCATING, stack->entry, NULL, stack);
        activity_add(aggregator, activity, thread->tid, sample->time_s, sample->time_s, sample->seconds);
        return NULL;
    }
    /* The kernel enters and leaves with interrupts off, so a timer that falls due then fires on the next instruction.
     */
    SystemCall call = call_in(-1, &sample->registers);
    if (!follows_system_call(aggregator, code, &call.number))
        return add_to_instruction(aggregator, sample, code, stack);
    Activity *activity = call_activity(aggregator, thread, &call, stack);
    activity_add(aggregator, activity, thread->tid, sample->time_s, sample->time_s, sample->seconds);
    add_sighting(aggregator, activity);
    aggregator->user_s -= sample->seconds;
    aggregator->kernel_s += sample->seconds;
    aggregator->crossing_s += sample->seconds;
    return NULL;
}

InstructionStats *aggregate_sample(Aggregator *aggregator, const Sample *sample, Stack *stack) {
    Thread *thread = sample->thread;
    const CodeAddress code = space_code(thread->process->space, sample->registers.pc);
    if (!stack) {
        aggregator->unfocused_s += sample->seconds;
        aggregator->unfocused_sightings += sample->kind == SAMPLE_FAULT;
        return NULL;
    }
    if (sample->kind == SAMPLE_FAULT) {
        add_sighting(aggregator, aggregator_activity(aggregator, ACTIVITY_FAULTING, NULL, NULL, stack));
        return NULL;
    }
    if (sample->kind == SAMPLE_BRIEF) {
        stack->brief_s += sample->seconds;
        aggregator->brief_s += sample->seconds;
        return NULL;
    }
    aggregator->samples++;
    stack->seconds += sample->seconds;
    if (aggregator->serial) stack->serial_s += sample->seconds;
    if (sample->kind == SAMPLE_USER) return add_user_sample(aggregator, thread, sample, code, stack);
    aggregator->kernel_s += sample->seconds;
    Activity *activity = kernel_activity(aggregator, thread, sample, code, stack);
    if (activity) activity_add(aggregator, activity, thread->tid, sample->time_s, sample->time_s, sample->seconds);
    if (activity && sample->extras) add_sighting(aggregator, activity);
    return NULL;
}

void aggregate_replayed_call(Aggregator *aggregator, Thread *thread, const Registers *registers, Stack *stack) {
    const SystemCall call = call_in(registers_call_number(registers->general), registers);
    const CodeAddress code = space_code(thread->process->space, registers->pc);
    if (call.number >= 0)
        g_hash_table_insert(aggregator->call_numbers, g_memdup2(&code, sizeof code), GINT_TO_POINTER(call.number + 1));
    if (stack) add_sighting(aggregator, call_activity(aggregator, thread, &call, stack));
}
