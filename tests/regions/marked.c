/* Marks regions in the way that its argument names. */
#include "../../lib/cpuwhy.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void call(const char *name) {
    cpuwhy_region_begin(name);
    cpuwhy_region_end(name);
}

static void *nest(void *result) {
    cpuwhy_region_begin("outer");
    for (int i = 0; i < 1000; i++) call("inner");
    usleep(20000);
    cpuwhy_region_end("outer");
    call("inner");
    return result;
}

static int threads(void) {
    pthread_t all[8];
    for (int i = 0; i < 8; i++) pthread_create(&all[i], NULL, nest, NULL);
    for (int i = 0; i < 8; i++) pthread_join(all[i], NULL);
    return 0;
}

static void touch_pages(int count) {
    volatile char *pages =
        mmap(NULL, (size_t)count * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cpuwhy_region_begin("touch");
    for (int i = 0; i < count; i++) pages[(size_t)i * getpagesize()] = 1;
    cpuwhy_region_end("touch");
}

static int forks(void) {
    cpuwhy_region_begin("outer");
    touch_pages(100);
    const pid_t child = fork();
    touch_pages(100);
    cpuwhy_region_end("outer");
    if (child) waitpid(child, NULL, 0);
    return 0;
}

/* The second region has ten times the instructions of the first. */
static int loops(void) {
    for (long steps = 10000000; steps <= 100000000; steps *= 10) {
        const char *name = steps == 10000000 ? "short" : "long";
        cpuwhy_region_begin(name);
        for (long left = steps; left; left--) __asm__ volatile("");
        cpuwhy_region_end(name);
    }
    call("empty");
    return 0;
}

static int crash(void) {
    call("done");
    cpuwhy_region_begin("doomed");
    return raise(SIGKILL);
}

static int mistakes(void) {
    cpuwhy_region_begin("outer");
    cpuwhy_region_begin("forgotten");
    cpuwhy_region_end("outer");
    cpuwhy_region_end("never begun");
    call(NULL);
    call("\033[2J\xff%s");
    call("a name that goes on and on, well past the sixty-three bytes that are kept");
    return 0;
}

static int excess(void) {
    for (int i = 0; i < 40; i++) cpuwhy_region_begin("deep");
    for (int i = 0; i < 40; i++) cpuwhy_region_end("deep");
    char name[16];
    for (int i = 0; i < 70000; i++) {
        snprintf(name, sizeof name, "%d", i);
        call(name);
    }
    return 0;
}

/* Fails if the library takes a low descriptor, changes errno, or reads a file that took the place of its own. */
static int descriptors(void) {
    const int next = dup(0);
    close(next);
    errno = EDOM;
    cpuwhy_region_begin("robbed");
    if (errno != EDOM || dup(0) != next) return 1;
    const int file = open("/proc/self/exe", O_RDONLY);
    for (int number = file + 1; number < 1024; number++) dup2(file, number);
    cpuwhy_region_end("robbed");
    return lseek(file, 0, SEEK_CUR) != 0;
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        int (*run)(void);
    } ways[] = {{"threads", threads},
                {"forks", forks},
                {"crash", crash},
                {"loops", loops},
                {"mistakes", mistakes},
                {"excess", excess},
                {"descriptors", descriptors}};
    for (size_t i = 0; count == 2 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(words[1], ways[i].name) == 0) return ways[i].run();
    return 2;
}
