/* Stops a child inside the two kinds of call that a stop disturbs, and mends them as the ptrace sampler does. In each
 * the result has replaced the descriptor in x0. Prints what the tracer and the child saw, as JSON. */
#include "arch/thread.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTOR = 37, ASLEEP_US = 100000, WAIT_MS = 300 };

static char block[MIB];
static ThreadExtras extras;

static int wait_for_nothing(void) {
    dup2(epoll_create1(0), DESCRIPTOR);
    return epoll_wait(DESCRIPTOR, &(struct epoll_event){0}, 1, WAIT_MS) == 0;
}

static int overfill_pipe(void) {
    int ends[2];
    return pipe(ends) == 0 && dup2(ends[1], DESCRIPTOR) >= 0 && write(DESCRIPTOR, block, sizeof block) == 64 * KIB;
}

static pid_t stop_inside(int (*call)(void), Registers *registers) {
    const pid_t child = fork();
    if (child == 0) _exit(!call());
    usleep(ASLEEP_US);
    if (ptrace(PTRACE_SEIZE, child, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, child, 0, 0) != 0 ||
        waitpid(child, NULL, 0) != child || !thread_read(child, registers, &extras))
        err(1, "cannot stop the child");
    return child;
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static bool ends_well(pid_t child) {
    int status;
    return ptrace(PTRACE_DETACH, child, 0, 0) == 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(void) {
    Registers registers;
    pid_t child = stop_inside(wait_for_nothing, &registers);
    const bool interrupted = extras.call.number == SYS_epoll_pwait && extras.call_result == -EINTR;
    thread_restart_call(child, &registers, &extras.call);
    const bool restarted = ends_well(child);

    child = stop_inside(overfill_pipe, &registers);
    const bool named = extras.call.number == SYS_write && extras.call.arguments[0] == DESCRIPTOR;
    const bool kept = thread_write(child, &registers, NULL) && ends_well(child);
    printf("{\"interrupted\": %s, \"restarted\": %s, \"descriptor_found\": %s, \"result_kept\": %s}\n",
           truth(interrupted), truth(restarted), truth(named), truth(kept));
    return 0;
}
