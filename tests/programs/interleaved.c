/* Two threads update alternate elements of one array, or with an argument each its own half. */
#include <pthread.h>
#include <stdint.h>

enum { COUNT = 4096, ROUNDS = 200000 };

static _Alignas(64) volatile int values[COUNT];
static int in_halves;

static void *work(void *argument) {
    const int self = (int)(intptr_t)argument;
    const int first = in_halves ? self * COUNT / 2 : self, end = in_halves ? first + COUNT / 2 : COUNT;
    const int step = in_halves ? 1 : 2;
    for (int round = 0; round < ROUNDS; round++)
        for (int i = first; i < end; i += step) values[i] += round & 1;
    return NULL;
}

int main(int argc, char **argv __attribute__((unused))) {
    pthread_t other;
    in_halves = argc > 1;
    pthread_create(&other, NULL, work, (void *)1);
    work(NULL);
    return pthread_join(other, NULL);
}
