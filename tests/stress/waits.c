/* Targets that notice a wait that ends early, with EINTR, or with another result than it should. */
#include "target.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

static int poller, semaphores, quiet[2];

/* Each waits for nothing, and returns whether it was told that the time was up. */

static bool in_epoll(long microseconds) {
    return epoll_wait(poller, &(struct epoll_event){0}, 1, microseconds / 1000) == 0;
}

static bool in_sigtimedwait(long microseconds) {
    sigset_t none;
    sigemptyset(&none);
    return sigtimedwait(&none, NULL, &(struct timespec){0, microseconds * 1000}) < 0 && errno == EAGAIN;
}

static bool in_semtimedop(long microseconds) {
    return semtimedop(semaphores, &(struct sembuf){0, -1, 0}, 1, &(struct timespec){0, microseconds * 1000}) < 0 &&
           errno == EAGAIN;
}

static bool in_recv(long microseconds) {
    REQUIRE(setsockopt(quiet[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, microseconds}, sizeof(struct timeval)) ==
            0);
    return recv(quiet[0], &(char){0}, 1, 0) < 0 && errno == EAGAIN;
}

static bool in_ppoll(long microseconds) {
    return ppoll(NULL, 0, &(struct timespec){0, microseconds * 1000}, NULL) == 0;
}

static bool in_nanosleep(long microseconds) {
    return nanosleep(&(struct timespec){0, microseconds * 1000}, NULL) == 0;
}

static long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Many short waits give a sampler many chances to stop the thread just as it enters or leaves one. */
static void repeat_wait(const char *name, bool (*wait)(long), long microseconds, long least, int count) {
    int wrong = 0, early = 0;
    for (int i = 0; i < count; i++) {
        work(15000 / count);
        long start = now_us();
        wrong += !wait(microseconds);
        early += now_us() - start < least;
    }
    printf("%s: %d wrong results, %d early\n", name, wrong, early);
}

void interruptible_waits(void) {
    REQUIRE((poller = epoll_create1(0)) >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, quiet) == 0);
    prctl(PR_SET_TIMERSLACK, 1L);
    repeat_wait("epoll_wait", in_epoll, 1000, 1000, 60);
    repeat_wait("sigtimedwait", in_sigtimedwait, 20, 20, 300);
    repeat_wait("ppoll", in_ppoll, 20, 20, 300);
    repeat_wait("nanosleep", in_nanosleep, 20, 20, 300);
    repeat_wait("SO_RCVTIMEO", in_recv, 1000, 0, 30); /* it counts the kernel's ticks, and may start within one */
    REQUIRE((semaphores = semget(IPC_PRIVATE, 1, 0600)) >= 0);
    repeat_wait("semtimedop", in_semtimedop, 20, 0, 30);
    semctl(semaphores, 0, IPC_RMID);
}

static void do_nothing(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
}

/* An EINTR that a handler has earned must not be taken for a stop's, and hidden. */
void handled_interruptions(void) {
    REQUIRE((poller = epoll_create1(0)) >= 0);
    set_handler(SIGUSR1, do_nothing);
    block_signal(SIGUSR1);
    sigset_t none;
    sigemptyset(&none);
    for (int i = 0; i < 20000; i++) {
        raise(SIGUSR1);
        REQUIRE(epoll_pwait(poller, &(struct epoll_event){0}, 1, 5000, &none) < 0 && errno == EINTR);
    }
    puts("every wait was interrupted");
}
