#include "sampling/ptrace/tracee.h"

#include "linux/tasks.h"
#include "sampling/ptrace/privileged_exec.h"
#include "sampling/ptrace/short_transfer.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { SYSCALL_STOP = SIGTRAP | 0x80, OUR_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8 };
enum { EXEC_STOP = SIGTRAP | PTRACE_EVENT_EXEC << 8 };
enum { ERESTARTSYS = 512, ERESTART_RESTARTBLOCK = 516 }; /* the kernel's own, which only a tracer sees */

static sigjmp_buf out_of_seize;

static void abandon_seize(int number G_GNUC_UNUSED) {
    siglongjmp(out_of_seize, 1);
}

/* A seize waits for any exec in that process, and an exec waits until the tracer has collected the process's other
 * threads. The kernel restarts the seize after any handler, so the handler has to leave by a jump. */
static int seize_unless_needed(pid_t tid) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    if (sigsetjmp(out_of_seize, true)) return EINTR;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = abandon_seize}, NULL);
    sigprocmask(SIG_UNBLOCK, &children, NULL);
    const int cause = ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) == 0 ? 0 : errno;
    sigprocmask(SIG_BLOCK, &children, NULL);
    return cause;
}

bool tracee_seize(Tracee *tracee, pid_t tid) {
    tracee->tid = tid;
    tracee->state = TRACEE_AWAITED;
    const int cause = seize_unless_needed(tid);
    if (ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0 || !cause) return true;
    errno = cause;
    return false;
}

/* It fails for a thread that has been killed meanwhile, whose end is still to be collected. */
static void let_go(Tracee *tracee, int signal) {
    tracee->state = ptrace(PTRACE_DETACH, tracee->tid, 0, signal) == 0 ? TRACEE_GONE : TRACEE_AWAITED;
}

static void run_to_call(Tracee *tracee, TraceeState state) {
    tracee->state = state;
    ptrace(PTRACE_SYSCALL, tracee->tid, 0, 0);
}

static bool continue_transfer(Tracee *tracee) {
    SystemCall *rest = &tracee->rest;
    if (!transfer_remainder(tracee->tid, &tracee->extras.call, tracee->done, rest)) return false;
    Registers calling = tracee->registers;
    registers_prepare_call(&calling, calling.pc, rest->number, rest->arguments, G_N_ELEMENTS(rest->arguments));
    if (!thread_write(tracee->tid, &calling, NULL)) return false;
    run_to_call(tracee, TRACEE_ENTERING);
    return true;
}

static void end_transfer(Tracee *tracee, int64_t result, int signal) {
    registers_set_call_result(&tracee->registers, result);
    thread_write(tracee->tid, &tracee->registers, NULL);
    let_go(tracee, signal);
}

/* A call that a signal ended is set up again: the signal stops the thread before it gets there. */
static void follow_call_exit(Tracee *tracee) {
    Registers after;
    const int64_t result = thread_read(tracee->tid, &after, NULL) ? registers_call_result(&after) : 0;
    const bool signalled = result == -EINTR || (result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK);
    if (result > 0)
        tracee->done = transfer_advance(tracee->tid, &tracee->extras.call, tracee->done, &tracee->rest, result);
    if ((result > 0 || signalled) && continue_transfer(tracee)) return;
    end_transfer(tracee, transfer_result(&tracee->extras.call, tracee->done, result), 0);
}

/* The kernel drops a signal that would be ignored before it can disturb a call, but not for a thread that is traced. */
static bool is_ignored(pid_t tid, int signal) {
    TaskSignals signals;
    return signal && task_signals(tid, &signals) && signals.ignored >> (signal - 1) & 1;
}

/* Any other signal, and a stop by job control, would have cut the transfer short with no tracer too. */
static void follow_entry(Tracee *tracee, int stop, int signal) {
    if (stop == SYSCALL_STOP)
        run_to_call(tracee, TRACEE_CONTINUING);
    else if (stop == OUR_STOP || is_ignored(tracee->tid, signal))
        run_to_call(tracee, TRACEE_ENTERING);
    else
        end_transfer(tracee, (int64_t)tracee->done, signal);
}

/* A signal's stop may take the place of ours, and the thread has been disturbed all the same if that is ignored. */
static void follow_first_stop(Tracee *tracee, int stop, int signal) {
    const bool ours = stop == OUR_STOP || is_ignored(tracee->tid, signal);
    if (ours && thread_read(tracee->tid, &tracee->registers, &tracee->extras))
        tracee->state = TRACEE_STOPPED;
    else
        let_go(tracee, signal);
}

void tracee_follow(Tracee *tracee, int status) {
    const int stop = status >> 8, signal = stop < NSIG ? stop : 0;
    if (!WIFSTOPPED(status)) {
        tracee->state = TRACEE_GONE;
    } else if (stop == EXEC_STOP) {
        run_to_call(tracee, TRACEE_IN_EXEC); /* the call's result would overwrite a register that was set here */
    } else if (tracee->state == TRACEE_IN_EXEC) {
        privileged_exec_repeat(tracee->tid);
        let_go(tracee, signal);
    } else if (tracee->state == TRACEE_CONTINUING) {
        follow_call_exit(tracee);
    } else if (tracee->state == TRACEE_ENTERING) {
        follow_entry(tracee, stop, signal);
    } else {
        follow_first_stop(tracee, stop, signal);
    }
}

/* Some waits, such as epoll's, end with EINTR at a mere stop. A close that does so has closed its descriptor. */
void tracee_resume(Tracee *tracee) {
    const SystemCall *call = &tracee->extras.call;
    const int64_t result = call->number >= 0 ? tracee->extras.call_result : 0;
    if (result == -EINTR && call->number != SYS_close) thread_restart_call(tracee->tid, &tracee->registers, call);
    tracee->done = MAX(result, 0);
    if (!tracee->done || !continue_transfer(tracee)) let_go(tracee, 0);
}
