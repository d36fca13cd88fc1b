/* Targets that notice a signal lost, repeated, reordered or invented, and a changed mask or disposition. */
#include "target.h"

#include <stdatomic.h>
#include <sys/time.h>
#include <time.h>

static atomic_int received, out_of_order, from_strangers;

static void count_queued(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    from_strangers += info->si_code != SI_QUEUE;
    out_of_order += info->si_value.sival_int != received++;
}

static void send_queued(pid_t receiver) {
    for (int i = 0; i < 2000; i++) {
        while (sigqueue(receiver, SIGRTMIN, (union sigval){.sival_int = i}) != 0) REQUIRE(errno == EAGAIN);
        work(25);
    }
}

void queued_signals(void) {
    set_handler(SIGRTMIN, count_queued);
    pid_t receiver = getpid(), sender = start_child();
    if (sender == 0) {
        send_queued(receiver);
        _exit(0);
    }
    int status = 0;
    while (waitpid(sender, &status, WNOHANG) == 0) work(100);
    printf("sender %#x, %d received, %d out of order, %d from strangers\n", status, received, out_of_order,
           from_strangers);
}

static char *guarded_page;
static atomic_int faults, traps;

static void lift_guard(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    faults += info->si_addr == guarded_page && info->si_code == SEGV_ACCERR;
    mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
}

static void count_trap(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    traps++;
}

/* Garbage collectors use faults in this way, and SIGTRAP is the signal that a tracer may take for its own. */
void fault_handlers(void) {
    guarded_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(guarded_page != MAP_FAILED);
    set_handler(SIGSEGV, lift_guard);
    set_handler(SIGTRAP, count_trap);
    for (int i = 0; i < 2000; i++) {
        REQUIRE(mprotect(guarded_page, 1, PROT_NONE) == 0);
        *(volatile char *)guarded_page = 1;
        raise(SIGTRAP);
        work(25);
    }
    printf("%d faults, %d traps\n", faults, traps);
    print_signal_state();
}

/* Single-stepping a thread unblocks SIGTRAP and resets its disposition. */
void trap_blocked(void) {
    set_handler(SIGTRAP, count_trap);
    block_signal(SIGTRAP);
    print_work(40000);
    raise(SIGTRAP);
    print_work(40000);
    printf("%d traps\n", traps);
    print_signal_state();
}

void trap_ignored(void) {
    signal(SIGTRAP, SIG_IGN);
    print_work(80000);
    raise(SIGTRAP);
    print_signal_state();
}

static atomic_int ticks[NSIG];

static void count_tick(int signal, siginfo_t *info, void *context) {
    (void)info, (void)context;
    ticks[signal]++;
}

/* Each timer is armed for one shot at a time, so the counts are exact. */
void timers(void) {
    set_handler(SIGALRM, count_tick);
    set_handler(SIGPROF, count_tick);
    set_handler(SIGUSR1, count_tick);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    for (int round = 1; round <= 60; round++) {
        if (round % 20 == 1) REQUIRE(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 9000}, NULL) == 0);
        REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL) == 0);
        REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 500000}, NULL) == 0);
        while (ticks[SIGALRM] < round || ticks[SIGUSR1] < round || ticks[SIGPROF] < round / 20) work(20);
    }
    printf("%d real, %d profiling, %d POSIX\n", ticks[SIGALRM], ticks[SIGPROF], ticks[SIGUSR1]);
}

static void stop_and_continue(pid_t child, const atomic_long *progress) {
    REQUIRE(kill(child, SIGSTOP) == 0);
    int stopped = wait_for(child, WUNTRACED);
    long before = *progress;
    work(2000);
    bool stayed = *progress == before;
    REQUIRE(kill(child, SIGCONT) == 0);
    int continued = wait_for(child, WUNTRACED | WCONTINUED);
    printf("stopped %#x, %s, continued %#x\n", stopped, stayed ? "stayed still" : "ran on", continued);
    while (*progress < before + 40) work(50);
}

void job_control(void) {
    atomic_long *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(progress != MAP_FAILED);
    pid_t child = start_child();
    if (child == 0)
        for (;; ++*progress) work(50);
    for (int i = 0; i < 15; i++) stop_and_continue(child, progress);
    REQUIRE(kill(child, SIGTERM) == 0);
    printf("ended %#x\n", wait_for(child, WUNTRACED));
}

void death_by_fault(void) {
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    print_work(60000);
    *forbidden = 1;
}

void death_by_term(void) {
    print_work(60000);
    raise(SIGTERM);
}

void death_by_kill(void) {
    print_work(60000);
    raise(SIGKILL);
}
