/* Targets whose processes, threads and code come and go under the profiler. */
#include "target.h"

#include <inttypes.h>
#include <poll.h>
#include <spawn.h>
#include <stdatomic.h>

static void start_short_lived(int number) {
    if (number % 10 == 0) {
        pid_t child;
        REQUIRE(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
    } else if (start_child() == 0) {
        _exit((int)(work(500 + number) % 100));
    }
}

/* Waits for any child, so that one planted by the profiler is counted too. */
void fork_storm(void) {
    int children = 0, statuses = 0, status;
    for (int wave = 0; wave < 10; wave++) {
        for (int i = 0; i < 10; i++) start_short_lived(wave * 10 + i);
        work(2000);
        for (; waitpid(-1, &status, WUNTRACED | __WALL) > 0; children++) statuses += status;
        REQUIRE(errno == ECHILD);
    }
    printf("%d children, statuses add up to %d\n", children, statuses);
}

static void *replace_process(void *unused) {
    print_work(30000);
    REQUIRE(execl("/proc/self/exe", "target", "failing-exit", NULL) == 0);
    return unused;
}

/* The thread that calls exec takes over the main thread's id. */
void exec_from_thread(void) {
    start_thread(replace_process, NULL);
    for (;;) work(1000);
}

static void *work_briefly(void *microseconds) {
    return (void *)work((intptr_t)microseconds);
}

static void *churn(void *unused) {
    pthread_t thread;
    for (intptr_t i = 0;; i++) /* none can be started during an exec */
        if (pthread_create(&thread, NULL, work_briefly, (void *)(100 + i % 7 * 300)) == 0) pthread_join(thread, NULL);
    return unused;
}

static void *end_process(void *way) {
    work(28000 + (intptr_t)way * 130);
    if ((intptr_t)way % 3 == 0) execlp("true", "true", NULL);
    if ((intptr_t)way % 3 == 1) raise(SIGKILL);
    _exit(3);
}

/* Threads end by themselves, and by another's exec, death or exit, at any point of a stop. */
void sudden_ends(void) {
    for (intptr_t way = 0; way < 6; way++) {
        pid_t child = start_child();
        if (child == 0) {
            start_thread(churn, NULL);
            start_thread(end_process, (void *)way);
            for (;;) work(1000);
        }
        printf("ended %#x\n", wait_for(child, 0));
    }
}

static void *outlive(void *main_thread) {
    REQUIRE(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
    print_work(60000);
    exit(7);
}

void main_exits_first(void) {
    static pthread_t main_thread;
    main_thread = pthread_self();
    start_thread(outlive, &main_thread);
    print_work(20000);
    pthread_exit(NULL);
}

static pthread_barrier_t all_started;

static void *work_with_others(void *number) {
    pthread_barrier_wait(&all_started);
    return (void *)work(400 + (intptr_t)number);
}

void many_threads(void) {
    enum { THREADS = 200 };
    pthread_t threads[THREADS];
    REQUIRE(pthread_barrier_init(&all_started, NULL, THREADS) == 0);
    for (intptr_t i = 0; i < THREADS; i++) threads[i] = start_thread(work_with_others, (void *)i);
    uint64_t sum = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        REQUIRE(pthread_join(threads[i], &result) == 0);
        sum += (uintptr_t)result;
    }
    printf("sum %016" PRIx64 "\n", sum);
}

/* Writes a function that counts its argument down to zero and returns `value`. */
static void emit_countdown(char *page, uint8_t value) {
#if defined(__x86_64__)
    /* 1: dec %edi; jnz 1b; mov $value, %eax; ret */
    const uint8_t code[] = {0xff, 0xcf, 0x75, 0xfc, 0xb8, value, 0, 0, 0, 0xc3};
#elif defined(__aarch64__)
    /* 1: subs w0, w0, #1; b.ne 1b; mov w0, #value; ret */
    const uint32_t code[] = {0x71000400, 0x54ffffe1, 0x52800000 | value << 5, 0xd65f03c0};
#endif
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
}

void self_modifying(void) {
    long sum = 0;
    for (int mapping = 0; mapping < 10; mapping++) {
        char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(page != MAP_FAILED);
        for (int version = 0; version < 200; version++) {
            char *entry = page + version % 5 * sizeof(uint32_t);
            emit_countdown(entry, version);
            sum += ((int (*)(int))entry)(80000);
        }
        REQUIRE(munmap(page, 4096) == 0);
    }
    printf("sum %ld\n", sum);
}

void failing_exit(void) {
    print_work(60000);
    exit(42);
}

static _Thread_local volatile sig_atomic_t handled;
static atomic_bool finishing;
static atomic_int wrong_results, wrong_signal_counts;

static void count_handled(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    handled++;
}

static void *check_until_finished(void *expected) {
    do {
        wrong_results += work(200) != *(uint64_t *)expected;
        handled = 0;
        raise(SIGRTMIN);
        wrong_signal_counts += handled != 1;
    } while (!finishing);
    return NULL;
}

void compute_until_input_ends(void) {
    set_handler(SIGRTMIN, count_handled);
    signal(SIGTRAP, SIG_IGN);
    uint64_t expected = work(200);
    pthread_t worker = start_thread(check_until_finished, &expected);
    puts("ready");

    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    for (int ready = 0; !ready;) {
        wrong_results += work(200) != expected;
        ready = poll(&input, 1, 1);
        REQUIRE(ready >= 0);
    }
    finishing = true;
    REQUIRE(pthread_join(worker, NULL) == 0);
    printf("%d wrong results, %d wrong signal counts\n", wrong_results, wrong_signal_counts);
}
