#include "arch/sandbox.h"

#include "linux/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_COPIED_BYTES (24 * MIB)
#define MAX_RUN_BYTES (256 * KIB) /* copied for one fault */
#define NEARBY_BYTES (20 * KIB)   /* copying the pages in between costs less than another fault */
#ifdef __x86_64__
#define KEPT_BACK_BYTES (4 * KIB) /* at the top of user space */
#else
#define KEPT_BACK_BYTES 0
#endif

enum { ARENA_DESCRIPTOR = 0, RECENT_RUNS = 8 };

typedef struct {
    uint64_t start, end;
    int streak; /* of nearby faults that led to it */
} PageRun;

struct Sandbox {
    pid_t pid;
    uint8_t *arena;
    size_t page_bytes, arena_bytes;
    uint64_t call_end; /* where the system call instruction that cpuwhy uses ends */
    Registers fresh_registers;
    ThreadExtras fresh;
    GHashTable *pages; /* that have been copied */
    PageRun recent[RECENT_RUNS];
    unsigned next_run;
    uint8_t buffer[MAX_RUN_BYTES];
};

/* An exec gives the emptiest process there is. It stops before its first instruction, which never runs. */
G_GNUC_NORETURN static void become_sandbox(int arena_file, pid_t parent) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTRAP);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    if (setpgid(0, 0) == 0 && dup2(arena_file, ARENA_DESCRIPTOR) >= 0 && fcntl(ARENA_DESCRIPTOR, F_SETFD, 0) == 0 &&
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 &&
        syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
        closefrom(ARENA_DESCRIPTOR + 1);
        execve("/proc/self/exe", (char *[]){"cpuwhy-replay", NULL}, (char *[]){NULL});
    }
    _exit(errno);
}

static bool await_stop(Sandbox *sandbox) {
    int status = 0;
    const bool reported = TEMP_FAILURE_RETRY(waitpid(sandbox->pid, &status, __WALL)) == sandbox->pid;
    if (reported && WIFSTOPPED(status)) return true;
    if (reported) errno = WIFEXITED(status) ? WEXITSTATUS(status) : ESRCH;
    sandbox->pid = 0;
    return false;
}

/* Makes a system call in the sandbox, spoiling its registers. */
static int64_t call_inside(Sandbox *sandbox, int64_t number, const uint64_t arguments[6]) {
    Registers registers = sandbox->fresh_registers;
    registers_prepare_call(&registers, sandbox->call_end, number, arguments, 6);
    const bool made = sandbox->pid && thread_write(sandbox->pid, &registers, NULL) &&
                      ptrace(PTRACE_CONT, sandbox->pid, 0, 0) == 0 && await_stop(sandbox) &&
                      thread_read(sandbox->pid, &registers, NULL);
    return made ? registers_call_result(&registers) : -ESRCH;
}

static bool map_arena_part(Sandbox *sandbox, size_t offset, size_t bytes, int protection) {
    const uint64_t at = ARENA_ADDRESS + offset;
    const int64_t result = call_inside(
        sandbox, SYS_mmap, (uint64_t[6]){at, bytes, protection, MAP_SHARED | MAP_FIXED, ARENA_DESCRIPTOR, offset});
    if (result < 0) errno = -result;
    return (uint64_t)result == at;
}

/* How many bits an address has depends on the kernel, which puts the first stack near the top. */
static uint64_t user_space_end(const Sandbox *sandbox) {
    const uint64_t stack = sandbox->fresh_registers.general[register_roles.stack_pointer];
    return (UINT64_C(1) << g_bit_storage(stack)) - KEPT_BACK_BYTES;
}

static bool unmap_all_but_arena(Sandbox *sandbox) {
    const uint64_t end = ARENA_ADDRESS + sandbox->arena_bytes;
    g_hash_table_remove_all(sandbox->pages);
    for (int i = 0; i < RECENT_RUNS; i++) sandbox->recent[i] = (PageRun){0};
    return call_inside(sandbox, SYS_munmap, (uint64_t[6]){0, ARENA_ADDRESS}) == 0 &&
           call_inside(sandbox, SYS_munmap, (uint64_t[6]){end, user_space_end(sandbox) - end}) == 0;
}

/* The arena's last page holds the system call that cpuwhy uses; until that is mapped, the entry point does. */
static bool furnish(Sandbox *sandbox, size_t data_bytes) {
    const size_t code_offset = sandbox->page_bytes + data_bytes,
                 call_offset = sandbox->arena_bytes - sandbox->page_bytes;
    if (!await_stop(sandbox) || ptrace(PTRACE_SETOPTIONS, sandbox->pid, 0, PTRACE_O_EXITKILL) != 0 ||
        !thread_read(sandbox->pid, &sandbox->fresh_registers, &sandbox->fresh) ||
        ptrace(PTRACE_POKETEXT, sandbox->pid, sandbox->fresh_registers.pc, call_and_trap_code) != 0)
        return false;
    sandbox->call_end = sandbox->fresh_registers.pc + call_instruction_bytes;
    *(uint64_t *)(sandbox->arena + call_offset) = call_and_trap_code;
    if (!map_arena_part(sandbox, sandbox->page_bytes, data_bytes, PROT_READ | PROT_WRITE) ||
        !map_arena_part(sandbox, code_offset, sandbox->arena_bytes - code_offset, PROT_READ | PROT_EXEC))
        return false;
    sandbox->call_end = ARENA_ADDRESS + call_offset + call_instruction_bytes;
    return call_inside(sandbox, SYS_close, (uint64_t[6]){ARENA_DESCRIPTOR}) == 0 && unmap_all_but_arena(sandbox);
}

/* Only this keeps a copy's system calls from being carried out. */
static bool skips_calls(Sandbox *sandbox) {
    Registers registers = sandbox->fresh_registers;
    registers_prepare_call(&registers, sandbox->call_end, SYS_getpid, (uint64_t[6]){0}, 6);
    return thread_write(sandbox->pid, &registers, NULL) && ptrace(PTRACE_SYSEMU, sandbox->pid, 0, 0) == 0 &&
           await_stop(sandbox);
}

static bool start(Sandbox *sandbox, int arena_file, size_t data_bytes) {
    if (arena_file < 0 || ftruncate(arena_file, sandbox->arena_bytes) != 0) return false;
    uint8_t *arena = mmap(NULL, sandbox->arena_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, arena_file, 0);
    if (arena == MAP_FAILED) return false;
    sandbox->arena = arena;
    const pid_t parent = getpid(), child = fork();
    if (child == 0) become_sandbox(arena_file, parent);
    sandbox->pid = MAX(child, 0);
    return child > 0 && furnish(sandbox, data_bytes);
}

Sandbox *sandbox_create(size_t data_bytes, size_t code_bytes, GError **error) {
    Sandbox *sandbox = g_new0(Sandbox, 1);
    sandbox->page_bytes = getpagesize();
    sandbox->arena_bytes = data_bytes + code_bytes + 2 * sandbox->page_bytes;
    sandbox->pages = g_hash_table_new(NULL, NULL);
    const int arena_file = memfd_create("cpuwhy-replay", MFD_CLOEXEC);
    const bool started =
        (start(sandbox, arena_file, data_bytes) || fail_errno(error, "cannot trace a scratch process")) &&
        (skips_calls(sandbox) || fail(error, "this kernel lacks PTRACE_SYSEMU, which aarch64 has from Linux 5.3"));
    if (arena_file >= 0) close(arena_file);
    if (!started) g_clear_pointer(&sandbox, sandbox_destroy);
    return sandbox;
}

void sandbox_kill(const Sandbox *sandbox) {
    if (sandbox->pid) kill(sandbox->pid, SIGKILL);
}

void sandbox_destroy(Sandbox *sandbox) {
    sandbox_kill(sandbox);
    while (sandbox->pid) await_stop(sandbox);
    if (sandbox->arena) munmap(sandbox->arena, sandbox->arena_bytes);
    g_hash_table_unref(sandbox->pages);
    g_free(sandbox);
}

pid_t sandbox_pid(const Sandbox *sandbox) {
    return sandbox->pid;
}

uint8_t *sandbox_arena(Sandbox *sandbox) {
    return sandbox->arena;
}

bool sandbox_drop_pages(Sandbox *sandbox) {
    return g_hash_table_size(sandbox->pages) == 0 || unmap_all_but_arena(sandbox);
}

bool sandbox_reset(Sandbox *sandbox, const Registers *registers, const ThreadExtras *extras, uint64_t thread_pointer) {
    sandbox->fresh.thread_pointer = thread_pointer;
    return sandbox_drop_pages(sandbox) &&
           thread_write(sandbox->pid, registers, extras && extras->vector_bytes ? extras : &sandbox->fresh);
}

bool sandbox_resume(Sandbox *sandbox, int request, siginfo_t *stop) {
    return sandbox->pid && ptrace(request, sandbox->pid, 0, 0) == 0 && await_stop(sandbox) &&
           ptrace(PTRACE_GETSIGINFO, sandbox->pid, 0, stop) == 0;
}

static bool is_copied(const Sandbox *sandbox, uint64_t page) {
    return g_hash_table_contains(sandbox->pages, (void *)page);
}

/* Reads ahead, or behind, twice as far each time that a fault comes next to the pages of a recent one. */
static PageRun *plan_run(Sandbox *sandbox, uint64_t page) {
    PageRun plan = {page, page + sandbox->page_bytes};
    for (PageRun *run = sandbox->recent; run < sandbox->recent + RECENT_RUNS; run++) {
        const bool ahead = page - run->end < NEARBY_BYTES, behind = run->start - plan.end < NEARBY_BYTES;
        if (!ahead && !behind) continue;
        plan.streak = MIN(run->streak + 1, 8);
        const uint64_t bytes = MIN(sandbox->page_bytes << plan.streak, MAX_RUN_BYTES);
        while (ahead && plan.end - plan.start < bytes && !is_copied(sandbox, plan.end)) plan.end += sandbox->page_bytes;
        while (behind && plan.end - plan.start < bytes && !is_copied(sandbox, plan.start - sandbox->page_bytes))
            plan.start -= sandbox->page_bytes;
        *run = plan;
        return run;
    }
    PageRun *oldest = &sandbox->recent[sandbox->next_run++ % RECENT_RUNS];
    *oldest = plan;
    return oldest;
}

bool sandbox_page_in(Sandbox *sandbox, uint64_t address, const MemorySource *source) {
    const uint64_t page = address & -sandbox->page_bytes;
    if (address - ARENA_ADDRESS < sandbox->arena_bytes || is_copied(sandbox, page) ||
        g_hash_table_size(sandbox->pages) * sandbox->page_bytes >= MAX_COPIED_BYTES)
        return false;
    PageRun *run = plan_run(sandbox, page);
    run->end = run->start + source->read(source->context, run->start, sandbox->buffer, run->end - run->start);
    if (run->end <= page)
        *run = (PageRun){page, page + source->read(source->context, page, sandbox->buffer, sandbox->page_bytes)};
    const size_t bytes = run->end - run->start;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE;
    Registers interrupted;
    if (!bytes || !thread_read(sandbox->pid, &interrupted, NULL) ||
        call_inside(sandbox, SYS_mmap, (uint64_t[6]){run->start, bytes, PROT_READ | PROT_WRITE, flags, -1}) < 0)
        return false;
    for (uint64_t at = run->start; at < run->end; at += sandbox->page_bytes)
        g_hash_table_add(sandbox->pages, (void *)at);
    return memory_write(sandbox->pid, run->start, sandbox->buffer, bytes) == bytes &&
           thread_write(sandbox->pid, &interrupted, NULL);
}

/* The page is filled before it can run, because that is when the kernel brings the instruction cache up to date. */
bool sandbox_page_in_code(Sandbox *sandbox, uint64_t page, const MemorySource *source) {
    Registers interrupted;
    return (is_copied(sandbox, page) || sandbox_page_in(sandbox, page, source)) &&
           thread_read(sandbox->pid, &interrupted, NULL) &&
           call_inside(sandbox, SYS_mprotect, (uint64_t[6]){page, sandbox->page_bytes, PROT_READ | PROT_EXEC}) == 0 &&
           thread_write(sandbox->pid, &interrupted, NULL);
}
