/* load work | waits: prints the seconds that its work, or each of its two kinds of wait, took by its own clock. */
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* A chain of multiplications, whose speed does not depend on what shares the core. */
__attribute__((noinline)) static unsigned long multiply(unsigned long seed) {
    for (long i = 0; i < 100000000; i++) seed = seed * seed + 1;
    return seed;
}

static void wait_both_ways(void) {
    double many = 0, few = 0;
    for (int round = 0; round < 10; round++) {
        const double start = now();
        for (int i = 0; i < 500; i++) select(0, NULL, NULL, NULL, &(struct timeval){0, 40});
        const double middle = now();
        usleep(50000);
        many += middle - start;
        few += now() - middle;
    }
    printf("%f %f\n", many, few);
}

int main(int argc, char **argv) {
    const double start = now();
    if (argc > 1 && strcmp(argv[1], "waits") == 0)
        wait_both_ways();
    else if (multiply(argc))
        printf("%f\n", now() - start);
}
