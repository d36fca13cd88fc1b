#include "profile/aggregate_sample.h"

#include "linux/clock.h"
#include "profile/sampled_access.h"

#include <fcntl.h>
#include <sys/stat.h>

static Activity *add_entry(Aggregator *aggregator, const KernelEntry *entry, Stack *stack, int64_t times) {
    Activity *activity = aggregator_activity(aggregator, entry->kind, entry->name, entry->target, stack);
    if (!isnan(entry->bytes)) {
        activity->bytes += entry->bytes * times;
        activity->transfers += times;
    }
    if (entry->is_sighting) {
        activity->sightings += times;
        aggregator->sightings += times;
    }
    return activity;
}

bool aggregate_time(Aggregator *aggregator, Stack *stack, const SampleGroup *group) {
    const bool allocates = !group->in_kernel && stack->roles & ROLE_ALLOCATOR;
    const bool crosses = !group->in_kernel && !allocates && group->entry;
    aggregator->samples += group->count;
    stack->seconds += group->seconds;
    if (aggregator->serial) stack->serial_s += group->seconds;
    *(group->in_kernel || crosses ? &aggregator->kernel_s : &aggregator->user_s) += group->seconds;
    if (crosses) aggregator->crossing_s += group->seconds;
    Activity *activity = allocates ? aggregator_activity(aggregator, ACTIVITY_ALLOCATING, stack->entry, NULL, stack)
                         : group->entry ? add_entry(aggregator, group->entry, stack, group->count)
                                        : NULL;
    if (activity) activity_add(aggregator, activity, group->tid, group->time_s, group->time_s, group->seconds);
    return !activity && !group->in_kernel;
}

void aggregate_brief(Aggregator *aggregator, Stack *stack, double seconds) {
    stack->brief_s += seconds;
    aggregator->brief_s += seconds;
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

/* The file may be gone by the end. */
static void note_file_size(Activity *activity) {
    struct statx file;
    if ((int64_t)activity->transfers % 8 == 0 && activity->target &&
        statx(AT_FDCWD, activity->target, AT_STATX_DONT_SYNC, STATX_SIZE | STATX_TYPE, &file) == 0 &&
        S_ISREG(file.stx_mode))
        activity->file_bytes = (double)file.stx_size;
}

static void note_sample(Aggregator *aggregator, const Sample *sample, const Registers *variables, Stack *stack) {
    const Thread *thread = sample->thread;
    stack->on_worker |= thread->tid != thread->process->pid || stack->roles & ROLE_OPENMP;
    company_note(&aggregator->company, &(Worker){thread->tid, sample->cpu, sample->time_s, stack, sample->unbroken},
                 stack, sample->seconds);
    if (stack->roles & ROLE_RUNTIME) return;
    LoggedSample logged = {aggregator->logged_s += sample->seconds, stack, sample->thread->tid};
    if (sample->kind == SAMPLE_USER) logged.registers = variables->known ? *variables : sample->registers;
    sample_log_add(&aggregator->log, &logged);
}

InstructionStats *aggregate_sample(Aggregator *aggregator, const Sample *sample, const Registers *variables,
                                   Stack *stack) {
    if (!stack) {
        aggregator->unfocused_s += sample->seconds;
        aggregator->unfocused_sightings += sample->kind == SAMPLE_FAULT;
        return NULL;
    }
    if (sample->kind == SAMPLE_FAULT)
        add_entry(aggregator, &(KernelEntry){ACTIVITY_FAULTING, .bytes = NAN, .is_sighting = true}, stack, 1);
    if (sample->kind == SAMPLE_BRIEF) aggregate_brief(aggregator, stack, sample->seconds);
    if (sample->kind > SAMPLE_KERNEL) return NULL;
    note_sample(aggregator, sample, variables, stack);
    KernelEntry entry;
    const bool entered = kernel_entry_find(sample, stack->roles, stack->call_number, &entry);
    const SampleGroup group = {1,
                               sample->seconds,
                               sample->kind == SAMPLE_KERNEL,
                               entered ? &entry : NULL,
                               sample->thread->tid,
                               sample->time_s};
    if (entered && entry.target && *entry.target == '/')
        note_file_size(aggregator_activity(aggregator, entry.kind, entry.name, entry.target, stack));
    if (!aggregate_time(aggregator, stack, &group)) return NULL;
    return add_to_instruction(aggregator, sample, space_code(sample->thread->process->space, sample->registers.pc),
                              stack);
}

void aggregate_replayed_call(Aggregator *aggregator, Thread *thread, const Registers *registers, Stack *stack) {
    const int64_t number = registers_call_number(registers->general);
    if (!stack) return;
    if (stack->call_number < 0) stack->call_number = number;
    const KernelEntry entry = kernel_entry_of_call(thread, stack->call_number, registers, stack->roles, now_s());
    add_entry(aggregator, &entry, stack, 1);
}
