#include "arch/thread.h"

#include "arch/x86_64/names.h"
#include "linux/memory.h"

#include <asm/perf_regs.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

enum {
    RESUME_FLAG = 1 << 16,    /* set in the flags that a fault saves, since the instruction will run again */
    ARITHMETIC_FLAGS = 0xcd5, /* with the direction flag; never the trap flag */
    LONG_MODE_CODE_SEGMENT = 0x33,
    ERESTARTNOHAND = 514,
};

#define AT(member) (offsetof(struct user_regs_struct, member) / sizeof(uint64_t))
static const uint8_t ptrace_order[GENERAL_COUNT] = {AT(rax), AT(rdx), AT(rcx), AT(rbx), AT(rsi), AT(rdi),
                                                    AT(rbp), AT(rsp), AT(r8),  AT(r9),  AT(r10), AT(r11),
                                                    AT(r12), AT(r13), AT(r14), AT(r15)};
static const uint8_t argument_registers[] = {RDI, RSI, RDX, R10, R8, R9};

typedef union {
    struct user_regs_struct named;
    uint64_t words[sizeof(struct user_regs_struct) / sizeof(uint64_t)];
} PtraceRegisters;

/* Everything up to the flags, and r8 to r15; the segment registers between them cannot all be sampled. */
const uint64_t sampled_register_mask = ((1 << (PERF_REG_X86_FLAGS + 1)) - 1) | (0xff << PERF_REG_X86_R8);

const uint64_t call_and_trap_code = 0xcccccccccccc050f;
const int call_instruction_bytes = 2;

void registers_from_sample(const uint64_t *values, Registers *registers) {
    static const uint8_t perf_order[] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP};
    *registers = (Registers){.pc = values[PERF_REG_X86_IP], .flags = values[PERF_REG_X86_FLAGS], .known = 0xffff};
    for (int i = 0; i < 8; i++) {
        registers->general[perf_order[i]] = values[i];
        registers->general[R8 + i] = values[PERF_REG_X86_FLAGS + 1 + i];
    }
}

const bool faults_mark_registers = true;

bool registers_show_fault(const Registers *registers) {
    return registers->flags & RESUME_FLAG;
}

int64_t registers_call_number(const uint64_t *general) {
    return (int32_t)general[RAX];
}

uint64_t registers_call_argument(const uint64_t *general, int index) {
    return general[argument_registers[index]];
}

void registers_prepare_call(Registers *registers, uint64_t end, int64_t number, const uint64_t *arguments, int count) {
    registers->pc = end - call_instruction_bytes;
    registers->general[RAX] = number;
    for (int i = 0; i < count; i++) registers->general[argument_registers[i]] = arguments[i];
}

int64_t registers_call_result(const Registers *registers) {
    return registers->general[RAX];
}

void registers_set_call_result(Registers *registers, int64_t result) {
    registers->general[RAX] = result;
}

bool thread_read(pid_t tid, Registers *registers, ThreadExtras *extras) {
    PtraceRegisters held;
    if (ptrace(PTRACE_GETREGS, tid, 0, &held) != 0 || held.named.cs != LONG_MODE_CODE_SEGMENT) return false;
    *registers = (Registers){.pc = held.named.rip, .flags = held.named.eflags, .known = 0xffff};
    for (int i = 0; i < GENERAL_COUNT; i++) registers->general[i] = held.words[ptrace_order[i]];
    if (!extras) return true;
    extras->thread_pointer = held.named.fs_base;
    extras->call.number = MAX((int64_t)held.named.orig_rax, -1);
    for (int i = 0; i < 6; i++) extras->call.arguments[i] = registers_call_argument(registers->general, i);
    extras->call_result = held.named.rax;
    struct iovec vectors = {extras->vectors, sizeof extras->vectors};
    extras->vector_bytes = ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) == 0 ? vectors.iov_len : 0;
    return true;
}

bool thread_write(pid_t tid, const Registers *registers, const ThreadExtras *extras) {
    PtraceRegisters held;
    if (ptrace(PTRACE_GETREGS, tid, 0, &held) != 0) return false;
    for (int i = 0; i < GENERAL_COUNT; i++) held.words[ptrace_order[i]] = registers->general[i];
    held.named.rip = registers->pc;
    held.named.eflags = (held.named.eflags & ~ARITHMETIC_FLAGS) | (registers->flags & ARITHMETIC_FLAGS);
    held.named.orig_rax = -1; /* or the kernel might take rax for the result of a call, and restart it */
    if (extras) held.named.fs_base = extras->thread_pointer;
    if (extras && extras->vector_bytes)
        ptrace(PTRACE_SETREGSET, tid, NT_X86_XSTATE, &(struct iovec){(void *)extras->vectors, extras->vector_bytes});
    return ptrace(PTRACE_SETREGS, tid, 0, &held) == 0;
}

void thread_restart_call(pid_t tid, const Registers *registers G_GNUC_UNUSED, const SystemCall *call G_GNUC_UNUSED) {
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOHAND);
}

/* The C library registers each thread's list of robust futexes, which lies a little way into its control block, and the
 * ABI makes that block start with its own address. */
uint64_t thread_find_pointer(pid_t tid) {
    uint64_t list = 0, length, words[128];
    if (syscall(SYS_get_robust_list, tid, &list, &length) != 0) return 0;
    const uint64_t start = list - sizeof words;
    if (memory_read(tid, start, words, sizeof words) != sizeof words) return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i] == start + i * sizeof *words && words[i] % 64 == 0) return words[i];
    return 0;
}
