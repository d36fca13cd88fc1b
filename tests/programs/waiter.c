/* waiter WAY...: waits, or works, in each way in turn. Tests look for the marked lines. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WAIT_US = 300000, WORK_US = 200000 };

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long sink;
static volatile sig_atomic_t spent;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void on_timer(int number) {
    spent = number;
}

/* By CPU time, so that a loaded machine yields as many samples as a quiet one. */
APART static void grind(void) {
    spent = 0;
    signal(SIGPROF, on_timer);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, WORK_US}}, NULL);
    while (!spent) sink++;
}

APART static void work(void) {
    grind();
    sink++;
}

APART static void nap(void) {
    usleep(WAIT_US); /* nap */
    sink++;
}

static void *enter(void *unused) {
    pthread_mutex_lock(&door); /* lock */
    pthread_mutex_unlock(&door);
    return unused;
}

APART static void lock(void) {
    pthread_t thread;
    pthread_mutex_lock(&door);
    pthread_create(&thread, NULL, enter, NULL);
    usleep(WAIT_US);
    pthread_mutex_unlock(&door);
    pthread_join(thread, NULL);
}

APART static void read_pipe(void) {
    int ends[2];
    if (pipe(ends) != 0) err(1, "pipe");
    if (fork() == 0) _exit(usleep(WAIT_US));
    close(ends[1]);
    sink += read(ends[0], &(char){0}, 1); /* pipe */
    wait(NULL);
}

/* To the test's server, on the loopback port in PORT. */
static int dial(void) {
    const struct sockaddr_in server = {
        AF_INET, htons(strtol(getenv("PORT") ?: "", NULL, 10)), {htonl(INADDR_LOOPBACK)}};
    const int line = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(line, (const struct sockaddr *)&server, sizeof server) != 0) err(1, "connect");
    return line;
}

/* These two leave their end open. */
APART static void receive(void) {
    sink += read(dial(), &(char){0}, 1); /* receive */
}

APART static void await_event(void) {
    const int events = epoll_create1(0);
    epoll_ctl(events, EPOLL_CTL_ADD, dial(), &(struct epoll_event){.events = EPOLLIN});
    sink += epoll_wait(events, &(struct epoll_event){0}, 1, -1); /* epoll */
}

APART static void hang_up(void) {
    const int line = dial();
    sink += poll(&(struct pollfd){line, POLLIN}, 1, WAIT_US / 1000); /* poll */
    close(line);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"work", work},       {"nap", nap},           {"lock", lock},      {"pipe", read_pipe},
                {"receive", receive}, {"epoll", await_event}, {"hang-up", hang_up}};
    const double start = now();
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
            if (strcmp(argv[word], ways[i].name) == 0) ways[i].run();
    printf("%f\n", now() - start);
}
