#include "sampling/short_io_repair.h"

#include "linux/clock.h"
#include "linux/signal_forwarding.h"
#include "linux/sysroot.h"

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#define PATIENCE_S 2.0        /* for a reader to take the rest */
#define PIPE_BYTES (64 * KIB) /* a longer write always has to wait part-way */
#define SYSCALL_STOP (SIGTRAP | 0x80)

enum { MEMORY_DEVICES = 1, ZERO_DEVICE = 5, DESCRIPTORS_CHECKED = 64 };

/* Regular files ignore signals. A read from a pipe or socket is short whenever it likes; one from /dev/zero or
 * /dev/urandom is not. */
static bool can_be_cut_short(pid_t tid, int descriptor, bool writing) {
    g_autofree char *path = sysroot_path("/proc/%d/fd/%d", tid, descriptor);
    struct stat file;
    if (stat(path, &file) != 0) return false;
    if (S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES)
        return !writing && minor(file.st_rdev) >= ZERO_DEVICE;
    return writing && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode));
}

static bool has_descriptor_at_risk(pid_t tid, bool writing) {
    g_autoptr(GPtrArray) names = sysroot_list("/proc/%d/fd", tid);
    FOR_EACH (const char, name, names)
        if (name_index >= DESCRIPTORS_CHECKED || can_be_cut_short(tid, g_ascii_strtoll(name, NULL, 10), writing))
            return true;
    return false;
}

bool transfers_forbid_stop(Thread *thread) {
    const Transfers before = thread->transfers, *now = &thread->transfers;
    if (thread->never_stop || !task_transfers(thread->process->pid, thread->tid, &thread->transfers))
        return thread->never_stop;
    const double read_bytes = ratio(now->read_bytes - before.read_bytes, now->reads - before.reads);
    const double written_bytes = ratio(now->written_bytes - before.written_bytes, now->writes - before.writes);
    return (written_bytes > PIPE_BYTES && has_descriptor_at_risk(thread->tid, true)) ||
           (read_bytes > PIPE_BYTES && has_descriptor_at_risk(thread->tid, false));
}

/* Runs the thread to its next stop, and returns that; or -1 if the thread is gone. */
static int run_to_next_stop(pid_t tid) {
    if (ptrace(PTRACE_SYSCALL, tid, 0, 0) != 0) return -1;
    for (double deadline = now_s() + PATIENCE_S;; signals_await_children(0.01)) {
        siginfo_t event = {0};
        if (waitid(P_PID, tid, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0) return -1;
        if (event.si_pid) return event.si_code == CLD_TRAPPED ? event.si_status : -1;
        if (now_s() > deadline || signals_interrupted()) ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    }
}

static bool was_cut_short(pid_t tid, const uint64_t *arguments, const ThreadExtras *extras) {
    const int64_t number = extras->call_number;
    return (number == SYS_read || number == SYS_write || number == SYS_sendto) && extras->call_result > 0 &&
           (uint64_t)extras->call_result < arguments[2] && can_be_cut_short(tid, (int)arguments[0], number != SYS_read);
}

int transfers_complete(Thread *thread, const Registers *registers, const ThreadExtras *extras) {
    uint64_t arguments[3];
    for (int i = 0; i < 3; i++) arguments[i] = registers_call_argument(registers->general, i);
    if (!was_cut_short(thread->tid, arguments, extras)) return 0;
    thread->never_stop = true; /* if cpuwhy were killed during what follows, the thread would see the wrong count */
    Registers rest = *registers, whole = *registers;
    arguments[1] += extras->call_result;
    arguments[2] -= extras->call_result;
    registers_prepare_call(&rest, registers->pc, extras->call_number, arguments, 3);
    if (!thread_write(thread->tid, &rest, NULL)) return 0;
    int stop = run_to_next_stop(thread->tid);
    if (stop == SYSCALL_STOP) stop = run_to_next_stop(thread->tid); /* from the call's entry to its exit */
    if (stop == SYSCALL_STOP && thread_read(thread->tid, &rest, NULL))
        registers_set_call_result(&whole, extras->call_result + MAX(registers_call_result(&rest), 0));
    thread_write(thread->tid, &whole, NULL);
    return stop > 0 && stop < NSIG ? stop : 0;
}
