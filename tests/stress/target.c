/* target NAME: runs one of the programs of target.h. */
#include "target.h"

#include <inttypes.h>

uint64_t work(long microseconds) {
    uint64_t table[64] = {0}, x = 1;
    double level = 0;
    for (long step = 0; step < microseconds * 400; step++) {
        x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + step;
        table[step % 64] += x;
        level = level * 0.5 + (int)(x >> 56);
    }
    for (int i = 0; i < 64; i++) x ^= table[i];
    /* Keeps the compiler from dropping or merging calls. */
    volatile uint64_t result = x + (uint64_t)level;
    return result;
}

void print_work(long microseconds) {
    printf("work %016" PRIx64 "\n", work(microseconds));
}

/* No SA_RESTART, so that nothing hides an interrupted call. */
void set_handler(int signal, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    REQUIRE(sigaction(signal, &action, NULL) == 0);
}

void block_signal(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
}

void print_signal_state(void) {
    sigset_t blocked, pending;
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        struct sigaction action;
        if (sigaction(signal, NULL, &action) != 0) continue; /* reserved by libc */
        if (action.sa_handler != SIG_DFL)
            printf("signal %d %s\n", signal, action.sa_handler == SIG_IGN ? "ignored" : "handled");
        if (sigismember(&blocked, signal)) printf("signal %d blocked\n", signal);
        if (sigismember(&pending, signal)) printf("signal %d pending\n", signal);
    }
}

pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, argument);
    REQUIRE(errno == 0);
    return thread;
}

pid_t start_child(void) {
    pid_t child = fork();
    REQUIRE(child >= 0);
    return child;
}

int wait_for(pid_t child, int options) {
    int status;
    REQUIRE(waitpid(child, &status, options) == child);
    return status;
}

static const struct {
    const char *name;
    void (*run)(void);
} targets[] = {
    {"queued-signals", queued_signals},
    {"fault-handlers", fault_handlers},
    {"trap-blocked", trap_blocked},
    {"trap-ignored", trap_ignored},
    {"timers", timers},
    {"job-control", job_control},
    {"death-by-fault", death_by_fault},
    {"death-by-term", death_by_term},
    {"death-by-kill", death_by_kill},
    {"fork-storm", fork_storm},
    {"exec-from-thread", exec_from_thread},
    {"main-exits-first", main_exits_first},
    {"many-threads", many_threads},
    {"self-modifying", self_modifying},
    {"failing-exit", failing_exit},
    {"survivor", survivor},
    {"interruptible-waits", interruptible_waits},
    {"pipe-transfers", pipe_transfers},
    {"unix-transfers", unix_transfers},
    {"tcp-transfers", tcp_transfers},
    {"terminal-transfers", terminal_transfers},
    {"datagram-batches", datagram_batches},
    {"devices-and-files", devices_and_files},
    {"ignored-signals", ignored_signals},
    {"handled-interruptions", handled_interruptions},
    {"sudden-ends", sudden_ends},
    {"sparse-memory", sparse_memory},
    {"unserved-faults", unserved_faults},
    {"read-input", read_input},
    {"inherited-state", inherited_state},
    {"open-perf-event", open_perf_event},
};

int main(int argc, char **argv) {
    /* By lines, so that a fork, an exec or a fatal signal neither repeats nor loses output. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; argc == 2 && i < sizeof targets / sizeof *targets; i++) {
        if (strcmp(argv[1], targets[i].name) == 0) {
            targets[i].run();
            return 0;
        }
    }
    errx(2, "usage: target NAME");
}
