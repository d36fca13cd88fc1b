/* From a sample's addresses to code. */
#include "report/reader_state.h"
#include "symbols/source_code.h"

/* Since Linux 6.19 the user's part of a chain can come later, in a record of its own. A cookie follows this marker. */
#define CONTEXT_DEFERRED ((uint64_t)-640)

static CodeAddress user_code(const Recording *recording, const Thread *thread, uint64_t address) {
    if (!address_is_source(address)) return space_code(thread->process->space, address);
    const uint64_t number = address - SOURCE_CODE_BASE;
    const uint64_t here = number < recording->sources->len ? g_array_index(recording->sources, uint64_t, number) : 0;
    return here ? space_code(thread->process->space, here) : (CodeAddress){NULL, address};
}

CodeAddress recording_code_in(Recording *recording, const Thread *thread, int mode, uint64_t address) {
    if (mode == PERF_RECORD_MISC_KERNEL) return space_code(recording->kernel, address);
    if (mode == PERF_RECORD_MISC_USER) return user_code(recording, thread, address);
    return mode ? (CodeAddress){NULL, address} : recording_code(recording, thread, address);
}

CodeAddress recording_own_code(Recording *recording, const Thread *thread, const PerfRecord *record) {
    const PerfWords chain = record->sample.chain;
    const bool is_hidden = recording->sources->len && chain.count > 1 && perf_word(chain, 0) == PERF_CONTEXT_USER &&
                           address_is_source(perf_word(chain, 1));
    return recording_code_in(recording, thread, record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
                             is_hidden ? perf_word(chain, 1) : record->sample.ip);
}

/* Old files have the kernel's mapping start at 0, so the process comes first. */
CodeAddress recording_code(Recording *recording, const Thread *thread, uint64_t address) {
    const CodeAddress code = user_code(recording, thread, address);
    const bool may_be_kernel = !code.module && (address >> 63 || address >> 31 == 1);
    return may_be_kernel ? space_code(recording->kernel, address) : code;
}

/* Code without frame pointers leaves runs of rubbish in a chain. One unknown frame stands for each run. */
static void push(Recording *recording, CodeAddress code) {
    if (!code.module && !recording->frames[recording->depth - 1].module) return;
    if (recording->depth < RECORDING_MOST_FRAMES)
        recording->frames[recording->depth++] = code.module ? code : (CodeAddress){0};
}

static int mode_of_context(uint64_t marker) {
    if (marker == PERF_CONTEXT_KERNEL) return PERF_RECORD_MISC_KERNEL;
    return marker == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_HYPERVISOR;
}

/* Each context starts with its pc, and goes on with return addresses. The very first is where the interrupt struck,
 * for which a precise sample has a better address. Returns how many of the user's addresses it took. */
static size_t follow_chain(Recording *recording, const RecordedSample *sample, size_t most_of_user) {
    const PerfWords chain = sample->record->sample.chain;
    const int own_mode = sample->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    int mode = own_mode;
    size_t taken = 0, in_context = 0, of_user = 0;
    for (size_t i = 0; i < chain.count && recording->depth < RECORDING_MOST_FRAMES; i++) {
        const uint64_t address = perf_word(chain, i);
        if (address == CONTEXT_DEFERRED) return recording->deferred_chains++, of_user;
        if (address >= PERF_CONTEXT_MAX) {
            mode = mode_of_context(address);
            in_context = 0;
            continue;
        }
        if (mode == PERF_RECORD_MISC_USER && of_user++ == most_of_user) break;
        const uint64_t inside = address - (in_context++ > 0 && !address_is_source(address));
        if (taken++ == 0 && (mode == own_mode || address == sample->record->sample.ip)) continue;
        if (address) push(recording, recording_code_in(recording, sample->thread, mode, inside));
    }
    return of_user;
}

static void follow_branches(Recording *recording, const RecordedSample *sample) {
    for (size_t i = 0; i < sample->record->sample.branch_count; i++)
        push(recording, recording_code(recording, sample->thread, perf_sample_branch(&sample->record->sample, i).from));
}

bool recording_registers(const Recording *recording, const RecordedSample *sample, Registers *registers) {
    return recording->is_native && perf_registers_unpack(&sample->record->sample.user_registers, registers);
}

static void unwind_copy(Recording *recording, const RecordedSample *sample) {
    const PerfBytes stack = sample->record->sample.stack;
    Registers registers;
    if (!recording_registers(recording, sample, &registers)) {
        recording->foreign_stacks += stack.size > 0;
        return;
    }
    const size_t first = sample->in_kernel ? recording->depth : 0;
    recording->depth = first + space_unwind(sample->thread->process->space, &registers, stack.bytes, stack.size,
                                            recording->frames + first, RECORDING_MOST_FRAMES - first);
    if (recording->depth > first && !recording->frames[first].module) recording->frames[first].offset = 0;
    recording->frames[0] = sample->code;
}

const CodeAddress *recording_stack(Recording *recording, const RecordedSample *sample, size_t *depth) {
    const struct perf_event_attr *attr = &sample->event->attr;
    if (!recording->depth) {
        const bool from_branches =
            sample->record->sample.branch_count && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
        recording->frames[recording->depth++] = sample->code;
        const size_t of_user = follow_chain(recording, sample, from_branches ? 1 : SIZE_MAX);
        if (from_branches)
            follow_branches(recording, sample);
        else if (!of_user && attr->sample_type & PERF_SAMPLE_STACK_USER)
            unwind_copy(recording, sample);
        recording->deep_stacks += recording->depth == RECORDING_MOST_FRAMES;
    }
    *depth = recording->depth;
    return recording->frames;
}

static size_t list_chain(Recording *recording, const RecordedSample *sample, CodeAddress *frames, bool *has_user) {
    const PerfWords chain = sample->record->sample.chain;
    int mode = sample->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    size_t depth = 0;
    for (size_t i = 0; i < chain.count && depth < RECORDING_MOST_FRAMES && perf_word(chain, i) != CONTEXT_DEFERRED;
         i++) {
        const uint64_t address = perf_word(chain, i);
        if (address >= PERF_CONTEXT_MAX) mode = mode_of_context(address);
        if (address >= PERF_CONTEXT_MAX) continue;
        frames[depth++] = recording_code_in(recording, sample->thread, mode, address);
        *has_user |= mode == PERF_RECORD_MISC_USER;
    }
    return depth;
}

size_t recording_raw_stack(Recording *recording, const RecordedSample *sample, CodeAddress *frames,
                           size_t *unwound_from) {
    bool has_user = false;
    size_t depth = *unwound_from = list_chain(recording, sample, frames, &has_user), known, first = 0;
    const bool from_branches = sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
    if (has_user && !from_branches) return depth;
    const CodeAddress *stack = recording_stack(recording, sample, &known);
    if (sample->in_kernel && depth)
        for (first = 1; first < known && stack[first].module && module_is_kernel(stack[first].module);) first++;
    if (from_branches) depth = first = 0, *unwound_from = SIZE_MAX;
    for (; first < known && depth < RECORDING_MOST_FRAMES; first++) frames[depth++] = stack[first];
    return depth;
}
