/* A signal to the process group (Ctrl-C, `kill -- -PGID`) has already reached the program; one to cpuwhy alone has not,
 * and siginfo does not say which it was. So a witness process sits in the group with every signal blocked: what is
 * pending there too was sent to the group. */
#include "linux/signal_forwarding.h"

#include "linux/clock.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITNESS_PATIENCE_S 0.02 /* the kernel signals a group's members one by one */

static const int relayed[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM};

static struct {
    bool known;
    sigset_t mask;
    struct sigaction relayed[G_N_ELEMENTS(relayed)], child, pipe;
} inherited;

static volatile pid_t owner, target;
static volatile sig_atomic_t interrupted;
static pid_t witness;
static int witness_line = -1;

static sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* It shares cpuwhy's memory, which saves copying the page tables, and so must touch nothing but its own stack. */
__attribute__((no_sanitize_address)) static int bear_witness(void *argument) {
    const int line = GPOINTER_TO_INT(argument);
    if (line > 0) close_range(0, line - 1, 0);
    close_range(line + 1, ~0U, 0);
    for (char number; read(line, &number, 1) == 1;) {
        const sigset_t asked = only(number);
        const struct timespec patience = timespec_of(WITNESS_PATIENCE_S);
        const char seen = sigtimedwait(&asked, NULL, &patience) == number;
        send(line, &seen, 1, MSG_NOSIGNAL);
    }
    return 0;
}

static void summon_witness(void) {
    int line[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0) return;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    static _Alignas(16) char stack[65536];
    witness = clone(bear_witness, stack + sizeof stack, CLONE_VM | SIGCHLD, GINT_TO_POINTER(line[1]));
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(line[1]);
    witness_line = line[0];
}

static bool went_to_group(int number) {
    const char asked = (char)number;
    char seen = false;
    return send(witness_line, &asked, 1, MSG_NOSIGNAL) == 1 && read(witness_line, &seen, 1) == 1 && seen;
}

static void on_signal(int number) {
    if (getpid() != owner) return; /* a fork that has yet to exec would use up the witness's evidence */
    const int saved = errno;
    if (number != SIGUSR1 && number != SIGUSR2 && number != SIGALRM) interrupted = true;
    if (target > 0 && (!went_to_group(number) || getpgid(target) != getpgrp())) kill(target, number);
    errno = saved;
}

void signals_prepare(void) {
    if (inherited.known) return;
    inherited.known = true;
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++) sigaction(relayed[i], NULL, &inherited.relayed[i]);
    const sigset_t children = only(SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, &inherited.mask);
    /* With SIGCHLD ignored the kernel would discard the program's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.child);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &inherited.pipe);
}

static void restore_relayed(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++) sigaction(relayed[i], &inherited.relayed[i], NULL);
}

void signals_restore_for_program(void) {
    restore_relayed();
    sigaction(SIGCHLD, &inherited.child, NULL);
    sigaction(SIGPIPE, &inherited.pipe, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

void signals_forward(pid_t program) {
    signals_prepare();
    if (program > 0 && witness <= 0) summon_witness();
    owner = getpid();
    target = program;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++) sigaction(relayed[i], &action, NULL);
}

void signals_stop_forwarding(void) {
    target = 0;
    restore_relayed();
    if (witness_line < 0) return;
    shutdown(witness_line, SHUT_RDWR);
    close(witness_line);
    witness_line = -1;
    if (witness > 0 && kill(witness, SIGKILL) == 0) TEMP_FAILURE_RETRY(waitpid(witness, NULL, 0));
    witness = 0;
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
