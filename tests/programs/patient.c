/* patient SYMPTOM SECONDS...: shows each symptom in turn, for that long. Tests look for the marked lines. */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { ROWS = 128, ROW_BYTES = 4096, CROWD = 50, MILLION = 1000000 };

static volatile char table[ROWS * ROW_BYTES];
static volatile sig_atomic_t spent;

static void on_timer(int number) {
    spent = number;
}

/* The busy symptoms go by CPU time, so that a loaded machine yields as many samples as a quiet one. */
static void allow(double seconds) {
    const long microseconds = (long)(seconds * MILLION);
    spent = 0;
    signal(SIGPROF, on_timer);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {microseconds / MILLION, microseconds % MILLION}}, NULL);
}

__attribute__((always_inline)) static inline void mark_column(void) {
    for (size_t row = 0; row < ROWS; row++) table[row * ROW_BYTES] = 1; /* STRIDE */
}

static void stride(double seconds) {
    allow(seconds);
    while (!spent) mark_column();
}

static void ask(double seconds) {
    allow(seconds);
    while (!spent) getppid(); /* ASK */
}

static void doze(double seconds) {
    const time_t whole = (time_t)seconds;
    const struct timespec span = {whole, (long)((seconds - (double)whole) * 1e9)};
    if (nanosleep(&span, NULL) != 0) err(1, "nanosleep"); /* DOZE */
}

static void *stride_in_thread(void *seconds) {
    stride(*(double *)seconds);
    return NULL;
}

static void *idle(void *unused) {
    while (!spent) pause();
    return unused;
}

/* One thread works, while the first joins it and many others idle. */
static void crowd(double seconds) {
    pthread_t thread;
    for (int i = 0; i <= CROWD; i++)
        if (pthread_create(&thread, NULL, i < CROWD ? idle : stride_in_thread, &seconds) != 0) errx(1, "no thread");
    pthread_join(thread, NULL);
}

static const struct {
    const char *name;
    void (*show)(double seconds);
} symptoms[] = {{"stride", stride}, {"ask", ask}, {"doze", doze}, {"crowd", crowd}};

static bool show(const char *name, double seconds) {
    for (size_t i = 0; i < sizeof symptoms / sizeof *symptoms; i++) {
        if (strcmp(name, symptoms[i].name) != 0) continue;
        symptoms[i].show(seconds);
        return true;
    }
    return false;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i += 2)
        if (i + 1 == argc || !show(argv[i], strtod(argv[i + 1], NULL))) abort();
    return puts("done") < 0;
}
