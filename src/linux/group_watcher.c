/* The watcher shares cpuwhy's memory, which saves copying the page tables, and so must touch nothing but its own stack
 * and the variables here. It blocks every signal: what is pending there too was sent to the group. */
#include "linux/group_watcher.h"

#include "linux/clock.h"
#include "linux/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_S 0.02 /* a supervisor signals the processes of a service one by one */

enum { AWAKE = -1, AWAIT_CONTINUE = 0, STOPPED_POLL_MS = 10 }; /* any other request is a signal's number */

static pid_t watcher, owner;
static int line = -1, watcher_line, program_handle;
static char status_path[32];
static volatile double ended_s;

__attribute__((no_sanitize_address)) static bool program_is_stopped(void) {
    char text[128] = "";
    const int file = open(status_path, O_RDONLY);
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return name_end && (name_end[2] == 'T' || name_end[2] == 't');
}

__attribute__((no_sanitize_address)) static void answer(int number) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, number);
    const struct timespec patience = timespec_of(number < SIGRTMIN ? PATIENCE_S : 0);
    const char seen = sigtimedwait(&asked, NULL, &patience) == number;
    send(watcher_line, &seen, 1, MSG_NOSIGNAL);
}

/* SIGCONT is sent again until cpuwhy says that it is awake, since the first may come before it has stopped. */
__attribute__((no_sanitize_address)) static int watch(void *unused G_GNUC_UNUSED) {
    descriptors_close_others(watcher_line, program_handle);
    struct pollfd watched[] = {{watcher_line, POLLIN}, {program_handle, POLLIN}};
    for (int8_t request = AWAKE;;) {
        poll(watched, G_N_ELEMENTS(watched), request == AWAIT_CONTINUE ? STOPPED_POLL_MS : -1);
        if (watched[1].revents) ended_s = now_s(), watched[1].fd = -1;
        if (watched[0].revents && read(watcher_line, &request, 1) != 1) return 0;
        if (watched[0].revents && request > 0) answer(request);
        if (watched[0].revents && request == AWAKE) send(watcher_line, "", 1, MSG_NOSIGNAL);
        if (request == AWAIT_CONTINUE && !program_is_stopped()) kill(owner, SIGCONT);
    }
}

void group_watcher_start(pid_t program) {
    int ends[2];
    if (watcher > 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    owner = getpid();
    ended_s = NAN;
    line = ends[0];
    watcher_line = ends[1];
    program_handle = (int)syscall(SYS_pidfd_open, program, 0);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    static _Alignas(16) char stack[65536];
    watcher = clone(watch, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(watcher_line);
    if (program_handle >= 0) close(program_handle);
}

void group_watcher_stop(void) {
    if (line < 0) return;
    close(line);
    line = -1;
    if (watcher > 0 && kill(watcher, SIGKILL) == 0) TEMP_FAILURE_RETRY(waitpid(watcher, NULL, 0));
    watcher = 0;
}

pid_t group_watcher_pid(void) {
    return MAX(watcher, 0);
}

static bool ask(int8_t request) {
    return send(line, &request, 1, MSG_NOSIGNAL) == 1;
}

/* If the watcher is stopped, the whole group was, and cpuwhy alone has been continued. */
static bool await_answer(int number) {
    siginfo_t stop = {0};
    char seen = false;
    if (watcher <= 0) return false;
    waitid(P_PID, watcher, &stop, WSTOPPED | WNOHANG | WNOWAIT);
    if (stop.si_pid) kill(watcher, SIGCONT);
    return ask((int8_t)number) && read(line, &seen, 1) == 1 && seen && !stop.si_pid;
}

bool group_watcher_also_got(int number) {
    return await_answer(number);
}

/* A late SIGCONT would discard a stop signal that is pending, so the watcher must have heard before cpuwhy goes on. */
void group_watcher_wake_with(pid_t program) {
    if (!program) return (void)await_answer(AWAKE);
    g_snprintf(status_path, sizeof status_path, "/proc/%d/stat", program);
    ask(AWAIT_CONTINUE);
}

double group_watcher_ended_s(void) {
    return watcher > 0 ? ended_s : NAN;
}
