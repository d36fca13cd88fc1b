/* A system call's result replaces its first argument in x0. Before a thread stops, the kernel also forgets that it was
 * in a call, so that is read from the code at the stop. */
#include "arch/thread.h"

#include "arch/a64.h"
#include "linux/memory.h"
#include "linux/sysroot.h"
#include "linux/tasks.h"

#include <asm/perf_regs.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#define CONDITION_FLAGS UINT64_C(0xf0000000)
#define BRANCH_TYPE UINT64_C(0xc00) /* says that the next instruction must be a landing pad */

enum { SIGNAL_FRAME_BYTES = 5120 }; /* unless very long vectors extend it */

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
}

int64_t registers_call_result(const Registers *registers) {
    return (int64_t)registers->general[0];
}

void registers_set_call_result(Registers *registers, int64_t result) {
    registers->general[0] = result;
}

static size_t get_set(pid_t tid, int set, void *bytes, size_t capacity) {
    struct iovec buffer = {bytes, capacity};
    return ptrace(PTRACE_GETREGSET, tid, set, &buffer) == 0 ? buffer.iov_len : 0;
}

static bool put_set(pid_t tid, int set, const void *bytes, size_t count) {
    return ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){(void *)bytes, count}) == 0;
}

/* Before Linux 5.3 only /proc shows it, for as long as the kernel takes the thread to be in a call. Recent kernels
 * overwrite it with x0 when they are told so. */
static uint64_t first_argument_in_proc(pid_t tid, int number) {
    TaskCall shown = {.arguments = {UINT64_MAX}};
    put_set(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
    task_call(tid, tid, &shown);
    put_set(tid, NT_ARM_SYSTEM_CALL, &(int){-1}, sizeof(int));
    return shown.arguments[0];
}

/* The kernel keeps the first argument, and tells it at what the stop's siginfo calls a seccomp event. */
static uint64_t first_argument(pid_t tid, int number) {
    siginfo_t real, seccomp = {.si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
    struct __ptrace_syscall_info told = {0};
    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &real) != 0 || ptrace(PTRACE_SETSIGINFO, tid, 0, &seccomp) != 0)
        return UINT64_MAX;
    const bool known = ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof told, &told) > 0;
    ptrace(PTRACE_SETSIGINFO, tid, 0, &real);
    if (!known) return first_argument_in_proc(tid, number);
    return told.op == PTRACE_SYSCALL_INFO_SECCOMP ? told.seccomp.args[0] : UINT64_MAX;
}

/* After a signal's handler the registers are again as the call left them, but the first argument that the kernel keeps
 * is sigreturn's. The handler's frame, which has the same registers, still lies below the stack pointer. */
static bool follows_handler(pid_t tid, const Registers *registers) {
    uint64_t saved[A64_STACK + 2];
    uint8_t below[SIGNAL_FRAME_BYTES];
    memcpy(saved, registers->general, sizeof saved - sizeof *saved);
    saved[A64_STACK + 1] = registers->pc;
    const int pagemap = pagemap_open(tid);
    const size_t count =
        memory_read_resident(tid, pagemap, registers->general[A64_STACK] - sizeof below, below, sizeof below);
    if (pagemap >= 0) close(pagemap);
    return memmem(below, count, saved, sizeof saved);
}

/* A frame on an alternate stack cannot be found. Go has its frames there, and ends if its poller's wait fails. */
static bool is_possible(pid_t tid, const SystemCall *call) {
    if (call->number != SYS_epoll_pwait) return true;
    g_autofree char *path = sysroot_path("/proc/%d/fd/%d", tid, (int)call->arguments[0]);
    g_autofree char *target = g_file_read_link(path, NULL);
    return g_strcmp0(target, "anon_inode:[eventpoll]") == 0;
}

/* The kernel has already put a call that it will restart back at its instruction. */
static void find_call(pid_t tid, const Registers *registers, ThreadExtras *extras) {
    uint32_t code[2] = {0};
    memory_read(tid, registers->pc - sizeof *code, code, sizeof code);
    const bool finished = a64_is_system_call(code[0]), in_call = finished || a64_is_system_call(code[1]);
    extras->call.number = in_call ? MAX(registers_call_number(registers->general), -1) : -1;
    extras->call_result = finished ? (int64_t)registers->general[0] : 0;
    memcpy(extras->call.arguments, registers->general, sizeof extras->call.arguments);
    if (!finished || extras->call.number < 0) return;
    extras->call.arguments[0] = first_argument(tid, (int)extras->call.number);
    const bool may_be_cut_short = extras->call_result == -EINTR || extras->call_result > 0;
    if (may_be_cut_short && (follows_handler(tid, registers) || !is_possible(tid, &extras->call)))
        extras->call.number = -1;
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
    held.sp = registers->general[A64_STACK];
    held.pc = registers->pc;
    held.pstate = (held.pstate & ~(CONDITION_FLAGS | BRANCH_TYPE)) | (registers->flags & CONDITION_FLAGS);
    if (extras) put_set(tid, NT_ARM_TLS, &extras->thread_pointer, sizeof extras->thread_pointer);
    if (extras && extras->vector_bytes)
        put_set(tid, extras->vector_bytes == sizeof(struct user_fpsimd_struct) ? NT_PRFPREG : NT_ARM_SVE,
                extras->vectors, extras->vector_bytes);
    return put_set(tid, NT_PRSTATUS, &held, sizeof held);
}

/* A signal that comes after this will seem to have come just before the call, which a program must allow for. */
void thread_restart_call(pid_t tid, const Registers *registers, const SystemCall *call) {
    TaskSignals signals;
    if (!task_signals(tid, &signals) || signals.pending & ~signals.blocked & ~signals.ignored) return;
    Registers again = *registers;
    registers_prepare_call(&again, registers->pc, call->number, call->arguments, 1);
    thread_write(tid, &again, NULL);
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
