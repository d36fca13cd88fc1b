/* A system call's result replaces its first argument in x0. Before a thread stops, the kernel also forgets that it was
 * in a call, and it never shows a tracer its own copy of that argument. So both are read from the code at the stop. */
#include "arch/thread.h"

#include "arch/a64.h"
#include "linux/memory.h"

#include <asm/perf_regs.h>
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#define CONDITION_FLAGS UINT64_C(0xf0000000)
#define BRANCH_TYPE UINT64_C(0xc00) /* says that the next instruction must be a landing pad */
#define NO_ARGUMENT UINT64_MAX

/* Where Registers show a finished call's first argument, x0 is not `known`, and its real value lies above the flags. */
enum { RESULT_SHIFT = 32, LOOK_BACK = 10 };

const uint64_t sampled_register_mask = (UINT64_C(2) << PERF_REG_ARM64_PC) - 1;

const uint64_t call_and_trap_code = 0xd4200000d4000001; /* svc 0; brk 0 */
const int call_instruction_bytes = A64_INSTRUCTION_BYTES;

void registers_from_sample(const uint64_t *values, Registers *registers) {
    *registers = (Registers){.pc = values[PERF_REG_ARM64_PC], .known = UINT32_MAX};
    memcpy(registers->general, values, sizeof registers->general);
}

const bool faults_mark_registers = false;

bool registers_show_fault(const Registers *registers G_GNUC_UNUSED) {
    return false;
}

int64_t registers_call_number(const uint64_t *general) {
    return (int32_t)general[A64_CALL_NUMBER];
}

uint64_t registers_call_argument(const uint64_t *general, int index) {
    return general[index];
}

void registers_prepare_call(Registers *registers, uint64_t end, int64_t number, const uint64_t *arguments, int count) {
    registers->pc = end - call_instruction_bytes;
    registers->general[A64_CALL_NUMBER] = number;
    memcpy(registers->general, arguments, count * sizeof *arguments);
    registers->known |= 1;
}

int64_t registers_call_result(const Registers *registers) {
    return registers->known & 1 ? (int64_t)registers->general[0] : (int32_t)(registers->flags >> RESULT_SHIFT);
}

void registers_set_call_result(Registers *registers, int64_t result) {
    registers->general[0] = result;
    registers->known |= 1;
}

static size_t get_set(pid_t tid, int set, void *bytes, size_t capacity) {
    struct iovec buffer = {bytes, capacity};
    return ptrace(PTRACE_GETREGSET, tid, set, &buffer) == 0 ? buffer.iov_len : 0;
}

static bool put_set(pid_t tid, int set, const void *bytes, size_t count) {
    return ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){(void *)bytes, count}) == 0;
}

/* The kernel has already put a call that it will restart back at its instruction. */
static void find_call(pid_t tid, Registers *registers, ThreadExtras *extras) {
    uint32_t code[LOOK_BACK + 1];
    extras->call_number = -1;
    extras->call_result = 0;
    if (memory_read(tid, registers->pc - LOOK_BACK * sizeof *code, code, sizeof code) != sizeof code) return;
    const bool finished = a64_is_system_call(code[LOOK_BACK - 1]);
    if (finished || a64_is_system_call(code[LOOK_BACK]))
        extras->call_number = MAX(registers_call_number(registers->general), -1);
    if (!finished) return;
    extras->call_result = registers->general[0];
    if (extras->call_result != (int32_t)extras->call_result) return;
    const int copy = a64_first_argument_copy(code, LOOK_BACK);
    registers->flags |= registers->general[0] << RESULT_SHIFT;
    registers->general[0] = copy == NO_REGISTER ? NO_ARGUMENT : registers->general[copy];
    registers->known &= ~1U;
}

bool thread_read(pid_t tid, Registers *registers, ThreadExtras *extras) {
    struct user_regs_struct held;
    if (get_set(tid, NT_PRSTATUS, &held, sizeof held) != sizeof held) return false;
    *registers = (Registers){.pc = held.pc, .flags = held.pstate & CONDITION_FLAGS, .known = UINT32_MAX};
    memcpy(registers->general, held.regs, sizeof held.regs);
    registers->general[A64_STACK] = held.sp;
    if (!extras) return true;
    find_call(tid, registers, extras);
    get_set(tid, NT_ARM_TLS, &extras->thread_pointer, sizeof extras->thread_pointer);
    extras->vector_bytes = get_set(tid, NT_ARM_SVE, extras->vectors, sizeof extras->vectors)
                               ?: get_set(tid, NT_PRFPREG, extras->vectors, sizeof(struct user_fpsimd_struct));
    return true;
}

bool thread_write(pid_t tid, const Registers *registers, const ThreadExtras *extras) {
    struct user_regs_struct held;
    if (get_set(tid, NT_PRSTATUS, &held, sizeof held) != sizeof held) return false;
    memcpy(held.regs, registers->general, sizeof held.regs);
    held.regs[0] = registers_call_result(registers);
    held.sp = registers->general[A64_STACK];
    held.pc = registers->pc;
    held.pstate = (held.pstate & ~(CONDITION_FLAGS | BRANCH_TYPE)) | (registers->flags & CONDITION_FLAGS);
    if (extras) put_set(tid, NT_ARM_TLS, &extras->thread_pointer, sizeof extras->thread_pointer);
    if (extras && extras->vector_bytes)
        put_set(tid, extras->vector_bytes == sizeof(struct user_fpsimd_struct) ? NT_PRFPREG : NT_ARM_SVE,
                extras->vectors, extras->vector_bytes);
    return put_set(tid, NT_PRSTATUS, &held, sizeof held);
}

/* The waits that a mere stop ends with EINTR. If a signal was to blame after all, it will seem to have come just before
 * the call; a program must allow for that, unless the call itself unblocks signals. */
static bool may_repeat(int64_t number, const uint64_t *arguments) {
    if (number == SYS_epoll_pwait || number == SYS_epoll_pwait2) return !arguments[4];
    return number == SYS_rt_sigtimedwait || number == SYS_semop || number == SYS_semtimedop ||
           number == SYS_io_getevents;
}

void thread_restart_call(pid_t tid) {
    Registers registers;
    g_autofree ThreadExtras *extras = g_new(ThreadExtras, 1);
    if (!thread_read(tid, &registers, extras) || (registers.known & 1) || registers.general[0] == NO_ARGUMENT ||
        !may_repeat(extras->call_number, registers.general))
        return;
    registers_prepare_call(&registers, registers.pc, extras->call_number, &(uint64_t){registers.general[0]}, 1);
    thread_write(tid, &registers, NULL);
}

/* The C library registers each thread's list of robust futexes, which lies a little below the thread pointer. That
 * points to the address of a table, whose first entry leads back to the thread-local variables just above it. */
uint64_t thread_find_pointer(pid_t tid) {
    uint64_t list = 0, length, words[512], variables;
    if (syscall(SYS_get_robust_list, tid, &list, &length) != 0) return 0;
    const size_t count = memory_read(tid, list, words, sizeof words) / sizeof *words;
    for (size_t i = 0; i + 1 < count; i++) {
        const uint64_t pointer = list + i * sizeof *words, first_variable = pointer + 2 * sizeof *words;
        if (pointer % 16 == 0 && words[i] && !words[i + 1] &&
            memory_read(tid, words[i] + 2 * sizeof *words, &variables, sizeof variables) == sizeof variables &&
            variables - first_variable < 4 * KIB)
            return pointer;
    }
    return 0;
}
