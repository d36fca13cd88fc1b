/* Latency-bound x86-64 loops whose instruction counts are known exactly. `loops NAME` runs one and prints its true
   IPC as JSON: instructions / (CPU time x clock). `loops` lists the names. */
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Each loop returns the number of instructions that it executed. */

static uint64_t multiply_chain(void) {
    const uint64_t iterations = 250000000;
    uint64_t left = iterations, x = 3;
    __asm__ volatile(".p2align 6\n"
                     "1: .rept 4; imul %[x], %[x]; .endr\n"
                     "   dec %[left]\n"
                     "   jnz 1b"
                     : [x] "+r"(x), [left] "+r"(left));
    return iterations * 6;
}

/* Adds a register: some CPUs fold a chain of small constants at rename, in no time. */
static uint64_t add_chain(void) {
    const uint64_t iterations = 375000000;
    uint64_t done = 0, x = 1;
    __asm__ volatile(".p2align 6\n"
                     "1: .rept 8; add %[x], %[x]; .endr\n"
                     "   inc %[done]\n"
                     "   cmp %[iterations], %[done]\n"
                     "   jne 1b"
                     : [x] "+&r"(x), [done] "+&r"(done)
                     : [iterations] "r"(iterations));
    return iterations * 11;
}

/* A short inner loop, whose own counter starts again on every call. */
__attribute__((naked, noinline)) static void float_steps(void) {
    __asm__("   mov $20, %eax\n"
            "1: mulsd %xmm1, %xmm0\n"
            "   addsd %xmm1, %xmm0\n"
            "   dec %eax\n"
            "   jnz 1b\n"
            "   ret");
}

static uint64_t float_calls(void) {
    const uint64_t calls = 25000000;
    static const double half = 0.5; /* not on the stack, where the calls would overwrite the red zone */
    uint64_t left = calls;
    __asm__ volatile("   movsd %[half], %%xmm0\n"
                     "   movsd %[half], %%xmm1\n"
                     "1: call %P[steps]\n"
                     "   dec %[left]\n"
                     "   jnz 1b"
                     : [left] "+r"(left)
                     : [half] "m"(half), [steps] "i"(float_steps)
                     : "rax", "xmm0", "xmm1");
    return calls * (3 + 2 + 20 * 4);
}

static uint64_t pointer_chase(void) {
    static void *ring[512];
    for (size_t i = 0; i < LENGTH(ring); i++) ring[i] = &ring[(i * 5 + 37) % LENGTH(ring)];
    const uint64_t iterations = 375000000;
    uint64_t left = iterations;
    void *at = ring;
    __asm__ volatile(".p2align 6\n"
                     "1: .rept 2; mov (%[at]), %[at]; .endr\n"
                     "   dec %[left]\n"
                     "   jnz 1b"
                     : [at] "+r"(at), [left] "+r"(left)
                     :
                     : "memory");
    return iterations * 4;
}

/* A hash over a short array, again and again: a chain with independent work beside it, in nested loops. */
static uint64_t mixed_nested(void) {
    static const uint64_t words[24] = {1, 2, 3};
    const uint64_t passes = 25000000;
    uint64_t left = passes, hash = 1, sum = 0;
    __asm__ volatile(".p2align 6\n"
                     "1: xor %%eax, %%eax\n"
                     "2: mov (%[words], %%rax, 8), %%rdx\n"
                     "   add %%rdx, %[sum]\n"
                     "   xor %%rdx, %[hash]\n"
                     "   imul %[hash], %[hash]\n"
                     "   rol $7, %[hash]\n"
                     "   inc %%eax\n"
                     "   cmp $24, %%eax\n"
                     "   jne 2b\n"
                     "   dec %[left]\n"
                     "   jnz 1b"
                     : [hash] "+&r"(hash), [sum] "+&r"(sum), [left] "+&r"(left)
                     : [words] "r"(words)
                     : "rax", "rdx", "memory");
    return passes * (3 + 24 * 8);
}

/* As unoptimised code has it, no register holds the count. */
static uint64_t stack_counter(void) {
    const uint64_t iterations = 200000000;
    uint64_t done = 0, x = 3;
    __asm__ volatile(".p2align 6\n"
                     "1: .rept 5; imul %[x], %[x]; .endr\n"
                     "   addq $1, %[done]\n"
                     "   cmp %[iterations], %[done]\n"
                     "   jne 1b"
                     : [x] "+&r"(x), [done] "+m"(done)
                     : [iterations] "r"(iterations));
    return iterations * 8;
}

static const struct loop {
    const char *name;
    uint64_t (*run)(void);
} loops[] = {
    {"multiply-chain", multiply_chain}, {"add-chain", add_chain},       {"float-calls", float_calls},
    {"pointer-chase", pointer_chase},   {"mixed-nested", mixed_nested}, {"stack-counter", stack_counter},
};

/* The clock drifts, so a timer signal measures it all through the loop, taking about 0.3% of the time. */
enum { PROBE_PERIOD_US = 20000, PROBE_ADDS = 150000, MAX_PROBES = 4096 };
static double probe_seconds[MAX_PROBES];
static volatile sig_atomic_t probes;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* Dependent additions take one cycle each. */
static void probe_clock(int signal) {
    (void)signal;
    if (probes == MAX_PROBES) return;
    uint64_t left = PROBE_ADDS / 100, x = 1;
    double start = seconds_on(CLOCK_MONOTONIC);
    __asm__ volatile("1: .rept 100; add %[x], %[x]; .endr; dec %[left]; jnz 1b" : [x] "+r"(x), [left] "+r"(left));
    probe_seconds[probes++] = seconds_on(CLOCK_MONOTONIC) - start;
}

static void probe_every(long microseconds) {
    struct itimerval timer = {.it_interval.tv_usec = microseconds, .it_value.tv_usec = microseconds};
    if (setitimer(ITIMER_REAL, &timer, NULL) != 0) err(1, "setitimer");
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void measure(const struct loop *loop) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = probe_clock}, NULL);
    probe_every(PROBE_PERIOD_US);
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    uint64_t instructions = loop->run();
    double seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    probe_every(0);
    if (probes == 0) errx(1, "the clock was never measured");

    qsort(probe_seconds, probes, sizeof *probe_seconds, ascending);
    double probe = probe_seconds[probes / 2], hertz = PROBE_ADDS / probe;
    seconds -= probes * probe;
    printf("{\"instructions\": %lu, \"seconds\": %.4f, \"ghz\": %.3f, \"ipc\": %.4f}\n", instructions, seconds,
           hertz / 1e9, instructions / (seconds * hertz));
}

int main(int argc, char **argv) {
    for (const struct loop *loop = loops; loop < loops + LENGTH(loops); loop++) {
        if (argc == 1) puts(loop->name);
        if (argc == 2 && strcmp(argv[1], loop->name) == 0) {
            measure(loop);
            return 0;
        }
    }
    if (argc > 1) errx(2, "usage: loops [NAME]; with no name, it lists them");
    return 0;
}
