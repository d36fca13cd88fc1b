/* cause: false-sharing. Each gate's thread updates its own counters, but both gates share a cache line; the fix
 * moves them apart. */
#include "../support.h"
#include <pthread.h>
#include <stdatomic.h>

enum { GATES = 2, TICKETS = 4096, ROUNDS = 5000 };

typedef struct {
    atomic_ulong admitted, takings;
} Gate;

static _Alignas(128) Gate gates[32];
static uint8_t prices[TICKETS];

static void admit(Gate *gate, unsigned price) {
    atomic_fetch_add_explicit(&gate->admitted, 1, memory_order_relaxed);    /* HERE */
    atomic_fetch_add_explicit(&gate->takings, price, memory_order_relaxed); /* HERE */
}

static void *staff_gate(void *gate) {
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < TICKETS; i++) admit(gate, prices[i]);
    return NULL;
}

int main(int argc, char **argv) {
    size_t spacing = wants_fix(argc, argv) ? 16 : 1;
    for (int i = 0; i < TICKETS; i++) prices[i] = 10 + random_below(90);
    pthread_t threads[GATES];
    for (int g = 0; g < GATES; g++) pthread_create(&threads[g], NULL, staff_gate, &gates[g * spacing]);
    uint64_t total = 0;
    for (int g = 0; g < GATES; g++) {
        pthread_join(threads[g], NULL);
        total += gates[g * spacing].admitted + gates[g * spacing].takings;
    }
    print_result(total);
}
