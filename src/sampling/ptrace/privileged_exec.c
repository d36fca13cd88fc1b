#include "sampling/ptrace/privileged_exec.h"

#include "arch/thread.h"
#include "linux/memory.h"
#include "linux/sysroot.h"

#include <elf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { VDSO_BYTES = 16384 };

static uint64_t auxiliary_value(pid_t tid, uint64_t type) {
    g_autofree char *path = sysroot_path("/proc/%d/auxv", tid), *bytes = NULL;
    size_t size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    const Elf64_auxv_t *entries = (const Elf64_auxv_t *)bytes;
    for (size_t i = 0; i < size / sizeof *entries; i++)
        if (entries[i].a_type == type) return entries[i].a_un.a_val;
    return 0;
}

/* The end of a system call instruction that is there already, or 0. */
static uint64_t find_call_instruction(pid_t tid) {
    uint8_t code[VDSO_BYTES];
    const uint64_t vdso = auxiliary_value(tid, AT_SYSINFO_EHDR);
    const size_t size = memory_read(tid, vdso, code, sizeof code), alignment = call_instruction_bytes == 4 ? 4 : 1;
    for (size_t at = 0; at + call_instruction_bytes <= size; at += alignment)
        if (memcmp(code + at, &call_and_trap_code, call_instruction_bytes) == 0)
            return vdso + at + call_instruction_bytes;
    return 0;
}

static bool names_the_program(pid_t tid, const char *name) {
    g_autofree char *named = sysroot_path("/proc/%d/%s/%s", tid, *name == '/' ? "root" : "cwd", name);
    g_autofree char *running = sysroot_path("/proc/%d/exe", tid);
    struct stat one, other;
    return stat(named, &one) == 0 && stat(running, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* The name that was used is of no use if it was a script's, or a descriptor's that has since been closed. Nothing uses
 * the new stack yet. */
static uint64_t path_of_program(pid_t tid, uint64_t stack) {
    static const char self[] = "/proc/self/exe";
    char name[PATH_MAX] = "";
    const uint64_t given = auxiliary_value(tid, AT_EXECFN), spare = stack - sizeof self;
    memory_read(tid, given, name, sizeof name - 1);
    if (names_the_program(tid, name)) return given;
    return memory_write(tid, spare, self, sizeof self) == sizeof self ? spare : 0;
}

/* The new stack starts with the count of arguments, and then has the two lists that execve takes. */
void privileged_exec_repeat(pid_t tid) {
    Registers registers;
    uint64_t count;
    if (!auxiliary_value(tid, AT_SECURE) || !thread_read(tid, &registers, NULL)) return;
    const uint64_t stack = registers_stack_pointer(&registers);
    const uint64_t call_end = find_call_instruction(tid), path = path_of_program(tid, stack);
    if (!call_end || !path || memory_read(tid, stack, &count, sizeof count) != sizeof count) return;
    const uint64_t arguments[] = {path, stack + sizeof count, stack + (count + 2) * sizeof count};
    registers_prepare_call(&registers, call_end, SYS_execve, arguments, G_N_ELEMENTS(arguments));
    thread_write(tid, &registers, NULL);
}
