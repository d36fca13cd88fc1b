#include "linux/child.h"

#include "linux/clock.h"
#include "linux/group_watcher.h"
#include "linux/signal_forwarding.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_STATUS_LOST = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

typedef struct {
    int status;
    struct rusage usage;
    Transfers transfers;
} ChildNews;

/* The kernel adds a child's transfers to its parent's process, but not to the parent's thread. */
static Transfers transfers_of_children(void) {
    Transfers own, all = {NAN, NAN, NAN, NAN};
    if (task_transfers(getpid(), gettid(), &own) && process_transfers(getpid(), &all)) transfers_add(&all, &own, -1);
    return all;
}

G_GNUC_NORETURN static void become_program(int gate, char *const *words, ChildSetup setup, void *context) {
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1) _exit(EXIT_NOT_EXECUTABLE);
    signals_restore_for_program();
    int cause = setup ? setup(context) : 0;
    if (!cause) {
        execvp(words[0], words);
        cause = errno;
    }
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

bool child_prepare(Child *child, char *const *words, ChildSetup setup, void *context, GError **error) {
    *child = (Child){.name = words[0], .elapsed_s = NAN};
    signals_prepare();
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0) return fail_errno(error, "cannot make a socket");
    child->pid = fork();
    if (child->pid == 0) {
        close(gate[0]);
        become_program(gate[1], words, setup, context);
    }
    const bool forked = child->pid > 0 || fail_errno(error, "cannot start %s", words[0]);
    close(gate[1]);
    child->gate = gate[0];
    if (forked) signals_forward(child->pid);
    if (!forked) close(gate[0]);
    return forked;
}

G_GNUC_NORETURN static void become_keeper(const int gate[2], const int news[2], const KeptLaunch *launch) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    close(gate[0]);
    close(news[0]);
    const pid_t program = fork();
    if (program == 0) become_program(gate[1], launch->words, launch->setup, launch->setup_context);
    send(news[1], &program, sizeof program, MSG_NOSIGNAL);
    if (program > 0) launch->keeper(program, news[1], launch->keeper_context);
    _exit(0);
}

bool child_prepare_kept(Child *child, const KeptLaunch *launch, GError **error) {
    int gate[2], news[2];
    signals_prepare();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, news) != 0)
        return fail_errno(error, "cannot make a socket");
    *child = (Child){.name = launch->words[0], .gate = gate[0], .elapsed_s = NAN, .keeper = fork(), .news = news[0]};
    if (child->keeper == 0) become_keeper(gate, news, launch);
    close(gate[1]);
    close(news[1]);
    if (TEMP_FAILURE_RETRY(read(child->news, &child->pid, sizeof child->pid)) == sizeof child->pid && child->pid > 0) {
        signals_forward(child->pid);
        return true;
    }
    close(gate[0]);
    close(news[0]);
    return fail(error, "cannot start %s", child->name);
}

void child_tell(int news, int status, const struct rusage *usage) {
    const ChildNews told = {status, *usage, transfers_of_children()};
    if (send(news, &told, sizeof told, MSG_NOSIGNAL) > 0) kill(getppid(), SIGCHLD);
}

bool child_release(Child *child, GError **error) {
    int cause = 0;
    child->started_s = now_s();
    send(child->gate, "", 1, MSG_NOSIGNAL);
    const bool failed = TEMP_FAILURE_RETRY(read(child->gate, &cause, sizeof cause)) == sizeof cause;
    close(child->gate);
    if (!failed) return true;
    child_wait(child, INFINITY);
    if (cause == ENOENT && !strchr(child->name, '/')) return fail(error, "%s: command not found", child->name);
    if (cause == EACCES && g_file_test(child->name, G_FILE_TEST_IS_DIR)) cause = EISDIR;
    return fail(error, "%s: %s", child->name, g_strerror(cause));
}

void child_abandon(Child *child) {
    kill(child->pid, SIGKILL);
    close(child->gate);
    child_wait(child, INFINITY);
}

/* Peeks at the end, so that the id stays the program's for as long as signals are forwarded to it. */
static bool has_ended(pid_t pid) {
    siginfo_t stop = {0}, end = {0};
    waitid(P_PID, pid, &stop, WSTOPPED | WNOHANG);
    if (stop.si_pid) signals_stop_like_program(stop.si_status);
    waitid(P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT);
    return end.si_pid;
}

/* A keeper that has been killed leaves no way to learn the program's status. */
static bool has_told_of_end(Child *child) {
    ChildNews told;
    ssize_t bytes;
    while ((bytes = recv(child->news, &told, sizeof told, MSG_DONTWAIT)) == sizeof told && WIFSTOPPED(told.status))
        signals_stop_like_program(WSTOPSIG(told.status));
    if (bytes < 0 || (bytes == 0 && task_is_alive(child->pid, true))) return false;
    if (bytes == 0) told = (ChildNews){W_EXITCODE(EXIT_STATUS_LOST, 0), .transfers = {NAN, NAN, NAN, NAN}};
    child->status = told.status;
    child->usage = told.usage;
    child->transfers = told.transfers;
    close(child->news);
    return true;
}

static void reap(Child *child) {
    const Transfers before = transfers_of_children();
    TEMP_FAILURE_RETRY(wait4(child->pid, &child->status, 0, &child->usage));
    child->transfers = transfers_of_children();
    transfers_add(&child->transfers, &before, -1);
}

bool child_wait(Child *child, double timeout_s) {
    if (!isnan(child->elapsed_s)) return true;
    const double deadline = now_s() + timeout_s;
    while (!(child->keeper ? has_told_of_end(child) : has_ended(child->pid))) {
        const double left = deadline - now_s();
        if (left <= 0) return false;
        signals_await_children(fmin(left, child->keeper ? 1 : 3600));
    }
    /* A signal may have ended it before it was released. */
    child->elapsed_s = fmax(fmin(now_s(), group_watcher_ended_s()) - child->started_s, 0);
    signals_stop_forwarding();
    if (!child->keeper) reap(child);
    return true;
}

void child_account(const Child *child, Run *run) {
    run_set_status(run, child->status);
    run->elapsed_s = child->elapsed_s;
    run->user_s = child->usage.ru_utime.tv_sec + child->usage.ru_utime.tv_usec * 1e-6;
    run->kernel_s = child->usage.ru_stime.tv_sec + child->usage.ru_stime.tv_usec * 1e-6;
}

int child_pass_on(int status) {
    if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would overwrite the program's */
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
