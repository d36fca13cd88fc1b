/* A signal to the process group (Ctrl-C, `kill -- -PGID`) has already reached the program; one to cpuwhy alone has not,
 * and siginfo does not say which it was. The group's watcher does. */
#include "linux/signal_forwarding.h"

#include "linux/clock.h"
#include "linux/group_watcher.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static struct {
    bool known;
    sigset_t mask;
    struct sigaction actions[NSIG];
} inherited;

static volatile pid_t owner, target;
static volatile sig_atomic_t interrupted;

static sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static bool asks_to_end(int number) {
    return number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP;
}

static bool was_ignored(int number) {
    return inherited.actions[number].sa_handler == SIG_IGN;
}

/* With no program to pass them to, only those that end the measurement are caught, and nohup still holds. */
static bool is_caught(int number) {
    if (!target) return asks_to_end(number) && !was_ignored(number);
    return number != SIGKILL && number != SIGSTOP && number != SIGCHLD;
}

static bool is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGTRAP ||
           number == SIGSYS || number == SIGABRT;
}

/* Faults, a broken pipe and limits are about cpuwhy's own doings. The kernel's other signals are from the terminal, or
 * from a timer that was set before cpuwhy's exec. */
static bool is_about_cpuwhy(int number, const siginfo_t *info) {
    if (info->si_code > 0) return is_fault(number) || number == SIGXCPU;
    return info->si_pid == owner || (number == SIGCONT && info->si_pid == group_watcher_pid());
}

static void forward(int number, const siginfo_t *info) {
    if (group_watcher_also_got(number) && getpgid(target) == getpgrp()) return;
    if (info->si_code == SI_QUEUE)
        sigqueue(target, number, info->si_value);
    else
        kill(target, number);
}

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED) {
    if (getpid() != owner) return; /* a fork that has yet to exec would use up the watcher's evidence */
    const int saved = errno;
    if (!is_about_cpuwhy(number, info)) {
        interrupted |= asks_to_end(number) && !was_ignored(number);
        if (target > 0) forward(number, info);
    } else if (is_fault(number)) {
        sigaction(number, &inherited.actions[number], NULL);
        if (number != SIGSEGV && number != SIGBUS) raise(number); /* those two come again by themselves */
    }
    errno = saved;
}

void signals_prepare(void) {
    if (inherited.known) return;
    inherited.known = true;
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &inherited.actions[number]);
    const sigset_t children = only(SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, &inherited.mask);
    /* With SIGCHLD ignored the kernel would discard the program's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

void signals_restore_for_program(void) {
    for (int number = 1; number < NSIG; number++) sigaction(number, &inherited.actions[number], NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

void signals_forward(pid_t program) {
    signals_prepare();
    if (program > 0) group_watcher_start(program);
    owner = getpid();
    target = program;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_RESTART | SA_SIGINFO};
    sigfillset(&action.sa_mask);
    for (int number = 1; number < NSIG; number++)
        if (is_caught(number)) sigaction(number, &action, NULL);
}

/* A closed pipe and a limit on a file's size stay failed writes. */
void signals_stop_forwarding(void) {
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    for (int number = 1; number < NSIG; number++)
        if (is_caught(number))
            sigaction(number, number == SIGPIPE || number == SIGXFSZ ? &ignore : &inherited.actions[number], NULL);
    target = 0;
    group_watcher_stop();
}

void signals_stop_like_program(int number) {
    struct sigaction forwarding = {0};
    const sigset_t stop = only(number);
    sigset_t all, before;
    sigfillset(&all);
    group_watcher_wake_with(target);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &forwarding);
    sigprocmask(SIG_UNBLOCK, &stop, &before);
    raise(number);
    sigprocmask(SIG_SETMASK, &all, NULL);
    group_watcher_wake_with(0);
    sigaction(number, &forwarding, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

bool signals_interrupted(void) {
    return interrupted;
}

void signals_await_children(double timeout_s) {
    const sigset_t children = only(SIGCHLD);
    const struct timespec timeout = timespec_of(timeout_s);
    sigtimedwait(&children, NULL, &timeout);
}

void signals_await(GArray *descriptors, double timeout_s) {
    static struct pollfd child_changed = {.fd = -1, .events = POLLIN};
    const sigset_t children = only(SIGCHLD);
    if (child_changed.fd < 0) child_changed.fd = signalfd(-1, &children, SFD_CLOEXEC);
    const struct timespec timeout = timespec_of(timeout_s);
    g_array_append_val(descriptors, child_changed);
    ppoll((struct pollfd *)descriptors->data, descriptors->len, &timeout, NULL);
    if (g_array_index(descriptors, struct pollfd, descriptors->len - 1).revents) signals_await_children(0);
    g_array_set_size(descriptors, descriptors->len - 1);
}
