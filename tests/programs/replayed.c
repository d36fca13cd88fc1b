/* Stops itself, then runs code of many kinds that ends in a system call, for a replay to be held against. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum { COUNT = 300, FAR_APART = 5 * 4096 };

static int numbers[COUNT];
static char spread[40 * FAR_APART];
static __thread volatile long per_thread;
static volatile double scale = 1.5;
static long total;

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) static long choose(int kind, long value) {
    switch (kind % 7) {
    case 0: return value * 3;
    case 1: return value / (kind + 1);
    case 2: return value ^ per_thread++;
    case 3: return (long)(value * scale);
    case 4: return __atomic_add_fetch(&total, value, __ATOMIC_SEQ_CST);
    case 5: return value + spread[kind % 40 * FAR_APART]++;
    default: return value >> 2;
    }
}

int main(void) {
    char text[64];
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0) return 1;
    free(malloc(4096));
    raise(SIGSTOP);
    unsigned state = 1;
    for (int i = 0; i < COUNT; i++) numbers[i] = (int)((state = state * 1103515245 + 12345) >> 20);
    qsort(numbers, COUNT / 3, sizeof *numbers, compare);
    long sum = 0;
    for (int i = 0; i < COUNT; i++) sum += choose(numbers[i], i);
    const int length = snprintf(text, sizeof text, "%ld %.2f\n", sum, sum * scale);
    return write(STDOUT_FILENO, text, length) != length;
}
