#include "profile/kernel_entry.h"

#include "arch/instruction.h"
#include "process/syscall_decode.h"
#include "symbols/kernel_locks.h"

enum { LOOK_BACK_BYTES = 48 };

static bool follows_system_call(CodeAddress code, int64_t known_number, int64_t *number) {
    uint8_t before[LOOK_BACK_BYTES];
    if (!code.module || code.offset < sizeof before ||
        module_read(code.module, code.offset - sizeof before, before, sizeof before) != sizeof before ||
        !code_ends_in_system_call(before, sizeof before, number))
        return false;
    if (*number < 0) *number = known_number;
    return true;
}

static SystemCall call_in(int64_t number, const Registers *registers) {
    SystemCall call = {number};
    for (int i = 0; i < 6; i++) call.arguments[i] = registers_call_argument(registers->general, i);
    return call;
}

static KernelEntry entry_of(Thread *thread, const SystemCall *made, unsigned roles, double made_s) {
    Call call = call_describe(thread, made->number, made->arguments, roles);
    call_drop_later_file(&call, thread->process, made_s);
    return (KernelEntry){call.wait == WAIT_LOCK && call.descriptor < 0 ? ACTIVITY_LOCKING : ACTIVITY_CALLING, call.name,
                         call.target, call.bytes, true};
}

KernelEntry kernel_entry_of_call(Thread *thread, int64_t number, const Registers *registers, unsigned roles,
                                 double made_s) {
    const SystemCall call = call_in(number, registers);
    return entry_of(thread, &call, roles, made_s);
}

static bool accesses_memory(CodeAddress code) {
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    Instruction instruction;
    const size_t count = code.module ? module_read(code.module, code.offset, bytes, sizeof bytes) : 0;
    return instruction_decode(bytes, count, &instruction) && instruction.access_count;
}

static bool find_in_kernel(const Sample *sample, CodeAddress code, unsigned roles, int64_t known_number,
                           KernelEntry *entry) {
    SystemCall call = sample->extras ? sample->extras->call : call_in(-1, &sample->registers);
    const bool faulted = call.number < 0 && registers_show_fault(&sample->registers);
    if (!faulted && (call.number >= 0 || follows_system_call(code, known_number, &call.number)))
        *entry = entry_of(sample->thread, &call, roles, sample->time_s);
    else if (faulted || (!faults_mark_registers && accesses_memory(code))) /* or, rarely, an interrupt */
        *entry = (KernelEntry){ACTIVITY_FAULTING, .bytes = NAN};
    else
        return false;
    const char *lock = sample->kernel_pc ? kernel_lock_at(sample->kernel_pc) : NULL;
    if (lock) *entry = (KernelEntry){ACTIVITY_KERNEL_LOCK, entry->name, lock, NAN};
    entry->is_sighting = sample->extras;
    return true;
}

/* The kernel enters and leaves with interrupts off, so a timer that falls due then fires on the next instruction. */
bool kernel_entry_find(const Sample *sample, unsigned roles, int64_t known_number, KernelEntry *entry) {
    const CodeAddress code = space_code(sample->thread->process->space, sample->registers.pc);
    if (sample->kind == SAMPLE_KERNEL) return find_in_kernel(sample, code, roles, known_number, entry);
    int64_t number = -1;
    if (!follows_system_call(code, known_number, &number)) return false;
    *entry = kernel_entry_of_call(sample->thread, number, &sample->registers, roles, sample->time_s);
    return true;
}
