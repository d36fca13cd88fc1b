/* cause: false-sharing. Two threads each add to their own gate's atomic counters, and both gates are in one cache line;
 * fixed, the gates are 128 bytes apart. */
#include "../support.h"
#include <pthread.h>
#include <stdatomic.h>

enum { GATES = 2, ROUNDS = 48000000 };

struct gate {
    atomic_ulong entered, fares;
};

static void *admit(void *argument) {
    struct gate *gate = argument;
    for (uint64_t visitor = 0; visitor < ROUNDS; visitor++) {
        const uint64_t fare = 2 + scramble(visitor) % 4;
        atomic_fetch_add_explicit(&gate->entered, 1, memory_order_relaxed);  /* HERE */
        atomic_fetch_add_explicit(&gate->fares, fare, memory_order_relaxed); /* HERE */
    }
    return NULL;
}

int main(int argc, char **argv) {
    static _Alignas(128) struct gate gates[GATES * 8];
    const int spacing = wants_fix(argc, argv) ? 8 : 1;
    pthread_t threads[GATES];
    for (int i = 0; i < GATES; i++)
        if (pthread_create(&threads[i], NULL, admit, &gates[i * spacing])) abort();
    uint64_t total = 0;
    for (int i = 0; i < GATES; i++) {
        pthread_join(threads[i], NULL);
        total += gates[i * spacing].entered + gates[i * spacing].fares;
    }
    print_result(total);
}
