#include "process/syscall_decode.h"

#include "linux/clock.h"
#include "linux/syscalls.h"
#include "linux/sysroot.h"
#include "symbols/function_roles.h"

#include <linux/futex.h>
#include <string.h>

static const char sized[] = "read write pread64 pwrite64 recvfrom sendto";
static const char on_descriptor[] =
    "read write pread64 pwrite64 recvfrom sendto getdents64 readv writev preadv pwritev preadv2 pwritev2 recvmsg "
    "sendmsg recvmmsg sendmmsg accept accept4 connect fsync fdatasync sync_file_range ftruncate fallocate flock "
    "fcntl lseek fstat ioctl splice sendfile copy_file_range";
static const char sleeps[] = "nanosleep clock_nanosleep pause rt_sigtimedwait rt_sigsuspend";
static const char polls[] = "poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2 io_uring_enter";
static const char on_disk[] = "open openat sync syncfs msync stat lstat newfstatat statx unlink unlinkat rename "
                              "renameat renameat2 mkdir mkdirat execve io_getevents";
static const char for_child[] = "wait4 waitid vfork clone clone3";

static bool is_among(const char *name, const char *words) {
    const size_t length = strlen(name);
    for (const char *at = words; (at = strstr(at, name)); at += length)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
    return false;
}

void call_describe_descriptor(Call *call, pid_t tid, int descriptor) {
    call->descriptor = descriptor;
    g_autofree char *path = sysroot_read_link("/proc/%d/fd/%d", tid, descriptor);
    if (!path) return;
    const bool pipe = g_str_has_prefix(path, "pipe:"), socket = g_str_has_prefix(path, "socket:");
    const bool terminal = g_str_has_prefix(path, "/dev/pts/") || g_str_has_prefix(path, "/dev/tty");
    const bool locks = g_str_equal(call->name, "flock") || g_str_equal(call->name, "fcntl");
    call->wait = locks          ? WAIT_LOCK
                 : pipe         ? WAIT_PIPE
                 : socket       ? WAIT_SOCKET
                 : terminal     ? WAIT_TERMINAL
                 : *path == '/' ? WAIT_DISK
                                : WAIT_OTHER;
    g_autofree char *stream = g_strdup_printf("the %s on descriptor %d", pipe ? "pipe" : "socket", descriptor);
    call->target = g_intern_string(pipe || socket ? stream : path);
}

enum { FOLLOWED_DESCRIPTORS = 32 }; /* the kernel hands out the lowest that is free */

typedef struct {
    const char *file;
    double since_s;
} OpenFile;

static const StateKind open_files_kind = {FOLLOWED_DESCRIPTORS * sizeof(OpenFile)};

void call_drop_later_file(Call *call, Process *process, double made_s) {
    if (!call->target || call->descriptor < 0 || call->descriptor >= FOLLOWED_DESCRIPTORS) return;
    OpenFile *known = (OpenFile *)process_state(process, &open_files_kind) + call->descriptor;
    if (known->file != call->target) *known = (OpenFile){call->target, known->file ? now_s() : 0};
    if (known->since_s > made_s) call->target = NULL;
}

/* Without names to go by: a mutex waits while its word holds 2, "locked, with waiters", and a join while it holds the
 * thread's id. Condition variables use the bitset form of the call. */
static void describe_futex(Call *call, Thread *thread, const uint64_t *arguments, unsigned roles) {
    const int operation = arguments[1] & FUTEX_CMD_MASK;
    const uint32_t expected = arguments[2];
    const bool private = arguments[1] & FUTEX_PRIVATE_FLAG;
    const bool locks =
        roles & ROLE_LOCK || operation == FUTEX_LOCK_PI || (operation == FUTEX_WAIT && expected == 2 && !arguments[3]);
    const bool joins = roles & ROLE_JOIN || (!private && !locks && expected > (uint32_t)thread->process->pid);
    call->wait = joins ? WAIT_CHILD : locks ? WAIT_LOCK : WAIT_CONDITION;
    if (call->wait != WAIT_LOCK) return;
    if (!space_mapping(thread->process->space, arguments[0])) process_refresh(thread->process, thread->tid, 0.05);
    call->target = process_describe_data(thread->process, arguments[0], true);
}

static bool polls_nothing(const char *name, const uint64_t *arguments) {
    return strstr(name, "select") ? (int)arguments[0] == 0 : is_among(name, "poll ppoll") && arguments[1] == 0;
}

Call call_describe(Thread *thread, int64_t number, const uint64_t *arguments, unsigned roles) {
    Call call = {.name = g_intern_string(syscall_name(number)),
                 .descriptor = -1,
                 .bytes = NAN,
                 .wait = roles & ROLE_LOCK ? WAIT_LOCK : WAIT_OTHER};
    if (!call.name || !arguments) return call;
    if (is_among(call.name, sized)) call.bytes = arguments[2];
    if (is_among(call.name, on_descriptor)) call_describe_descriptor(&call, thread->tid, (int)arguments[0]);
    if (is_among(call.name, on_disk)) call.wait = WAIT_DISK;
    if (is_among(call.name, sleeps)) call.wait = WAIT_SLEEP;
    if (is_among(call.name, polls)) call.wait = polls_nothing(call.name, arguments) ? WAIT_SLEEP : WAIT_EVENTS;
    if (is_among(call.name, for_child)) call.wait = WAIT_CHILD;
    if (g_str_equal(call.name, "futex")) describe_futex(&call, thread, arguments, roles);
    return call;
}

/* Only 32-bit code has both its code and its stack this low, and it numbers its calls differently. */
bool call_is_native(const TaskCall *call) {
    return call->number >= 0 && (call->pc | call->stack_pointer) > UINT32_MAX;
}

Registers call_registers(const TaskCall *call) {
    Registers registers = {.pc = call->pc, .known = 1U << register_roles.stack_pointer};
    registers.general[register_roles.stack_pointer] = call->stack_pointer;
    return registers;
}
