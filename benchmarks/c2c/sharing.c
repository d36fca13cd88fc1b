/* sharing NAME MILLISECONDS: two threads that share memory in one of many ways. With no name it lists them, each with
 * what `report --c2c` should say. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP(x) __asm__ volatile("" : "+r"(x))
#define UNTIL_STOPPED for (long i = 0; !stopped.now; i++)

enum { LINE = 64, LONGS = 4096 };

static struct { _Alignas(2 * LINE) volatile int now; } stopped;
static _Alignas(2 * LINE) volatile long global[LONGS];
static _Alignas(2 * LINE) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long *heap, *stack, *mapped;

static void add(volatile long *counter) {
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static uint64_t think(uint64_t value, int steps) {
    for (int i = 0; i < steps; i++) {
        value = value * 6364136223846793005U + 1442695040888963407U;
        KEEP(value);
    }
    return value;
}

static void count_in(volatile long *counter) {
    UNTIL_STOPPED add(counter);
}

static void global_neighbours(long self) {
    count_in(&global[self]);
}

static void heap_neighbours(long self) {
    count_in(&heap[self]);
}

static void stack_neighbours(long self) {
    count_in(&stack[self]);
}

static void process_neighbours(long self) {
    count_in(&mapped[self]);
}

static void plain_neighbours(long self) {
    UNTIL_STOPPED global[self] += i;
}

static void conditional_neighbours(long self) {
    uint64_t value = self;
    UNTIL_STOPPED {
        value = think(value, 1);
        if (__builtin_expect(value >> 60 != 0, 1)) add(&global[self]);
    }
}

static void neighbours_among_work(long self) {
    uint64_t value = self;
    UNTIL_STOPPED value = think(value, 150), add(&global[self]);
}

static void reader_beside_writer(long self) {
    if (self) count_in(&global[0]);
    uint64_t value = 0;
    UNTIL_STOPPED value = think(value + global[4], 4);
}

static void alternate_elements(long self) {
    UNTIL_STOPPED add(&global[(2 * i + self) % 256]);
}

/* The threads swap counters every 20 ms or so, and never use the same one at once. */
static void swapped_neighbours(long self) {
    UNTIL_STOPPED {
        add(&global[(global[64] + self) % 2]);
        if (self && i % 500000 == 0) global[64]++;
    }
}

static void own_spin_locks(long self) {
    UNTIL_STOPPED {
        while (__atomic_exchange_n(&global[self], 1, __ATOMIC_ACQUIRE)) continue;
        __atomic_store_n(&global[self], 0, __ATOMIC_RELEASE);
    }
}

static void one_counter(long self) {
    count_in(&heap[0 * self]);
}

static void polled_counter(long self) {
    if (self) count_in(&global[0]);
    uint64_t value = 0;
    UNTIL_STOPPED value = think(value + global[0], 4);
}

static void histogram(long self) {
    uint64_t value = self;
    UNTIL_STOPPED value = think(value, 1), add(&global[value >> 57]);
}

static void one_spin_lock(long self) {
    UNTIL_STOPPED {
        while (__atomic_exchange_n(&global[0], 1, __ATOMIC_ACQUIRE))
            while (global[0]) continue;
        global[1] += self;
        __atomic_store_n(&global[0], 0, __ATOMIC_RELEASE);
    }
}

static void one_mutex(long self) {
    UNTIL_STOPPED {
        pthread_mutex_lock(&mutex);
        global[0] += self;
        pthread_mutex_unlock(&mutex);
    }
}

static void padded_counters(long self) {
    count_in(&global[32 * self]);
}

static void read_only(long self) {
    UNTIL_STOPPED global[64 + 32 * self] += global[i % 8];
}

static void seldom_written(long self) {
    uint64_t value = self;
    UNTIL_STOPPED {
        value = think(value + global[0], 1);
        if (value >> 48 == 0) global[self] = i;
    }
}

static void seldom_read(long self) {
    if (self) count_in(&global[0]);
    uint64_t value = 0;
    UNTIL_STOPPED value = think(value + global[0], 100000);
}

static void own_halves(long self) {
    UNTIL_STOPPED global[self * LONGS / 2 + i % (LONGS / 2)]++;
}

static void own_allocations(long self) {
    UNTIL_STOPPED {
        volatile long *block = malloc(24 + i % 200);
        block[0] = self;
        free((void *)block);
    }
}

/* Each has the line to itself for a millisecond or two, while the other works on something else. */
static void long_turns(long self) {
    uint64_t value = self;
    UNTIL_STOPPED {
        if (global[64] == self) {
            for (int step = 0; step < 500000; step++) add(&global[0]);
            global[64] = !self;
        }
        value = think(value, 10000);
    }
}

static void one_cpu(long self) {
    count_in(&global[self]);
}

static void forked_copies(long self) {
    count_in(&global[self]);
}

#define WAY(name, cause) \
    { #name, cause, name }
static const struct {
    const char *name, *cause;
    void (*work)(long self);
} ways[] = {
    WAY(global_neighbours, "false-sharing"),
    WAY(heap_neighbours, "false-sharing"),
    WAY(stack_neighbours, "false-sharing"),
    WAY(process_neighbours, "false-sharing"),
    WAY(plain_neighbours, "false-sharing"),
    WAY(conditional_neighbours, "false-sharing"),
    WAY(neighbours_among_work, "false-sharing"),
    WAY(reader_beside_writer, "false-sharing"),
    WAY(alternate_elements, "false-sharing"),
    WAY(swapped_neighbours, "false-sharing"),
    WAY(own_spin_locks, "false-sharing"),
    WAY(one_counter, "true-sharing"),
    WAY(polled_counter, "true-sharing"),
    WAY(histogram, "true-sharing"),
    WAY(one_spin_lock, "true-sharing"),
    WAY(one_mutex, "lock-contention"),
    WAY(padded_counters, "none"),
    WAY(read_only, "none"),
    WAY(seldom_written, "none"),
    WAY(seldom_read, "none"),
    WAY(own_halves, "none"),
    WAY(own_allocations, "none"),
    WAY(long_turns, "none"),
    WAY(one_cpu, "none"),
    WAY(forked_copies, "none"),
};

static void (*work)(long self);
static cpu_set_t allowed;

static void *run(void *second) {
    cpu_set_t one = {0};
    int wanted = second && work != one_cpu;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && wanted-- == 0) CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    work(second != NULL);
    return NULL;
}

static void stop(int signal) {
    stopped.now = signal;
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (argc < 3) printf("%s %s\n", ways[i].name, ways[i].cause);
        if (argc >= 3 && strcmp(argv[1], ways[i].name) == 0) work = ways[i].work;
    }
    if (!work) return argc >= 3;
    _Alignas(LINE) long local[8] = {0};
    stack = local;
    heap = memset(aligned_alloc(LINE, LINE), 0, LINE);
    mapped = mmap(NULL, LINE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sched_getaffinity(0, sizeof allowed, &allowed);
    signal(SIGALRM, stop);

    const int forks = work == process_neighbours || work == forked_copies;
    const int is_child = forks && fork() == 0;
    pthread_t second;
    if (!forks) pthread_create(&second, NULL, run, local);
    const long milliseconds = strtol(argv[2], NULL, 10);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}}, NULL);
    run(is_child ? local : NULL);
    if (forks) wait(NULL);
    if (!forks) pthread_join(second, NULL);
    stack = NULL;
    return 0;
}
