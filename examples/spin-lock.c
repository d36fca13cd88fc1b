/* cause: lock-contention. Two threads fill one histogram under a spin lock, so one is always burning CPU time.
   The fix fills a private histogram, and locks once to merge it. */
#include "example.h"

#include <stdatomic.h>

enum { BINS = 64, BATCHES = 100000, BATCH_SIZE = 2000 };

static _Alignas(128) atomic_bool locked;
static _Alignas(128) uint64_t histogram[BINS];

static void lock(void) {
    while (locked || atomic_exchange(&locked, true)) continue; /* HERE */
}

SEPARATE static void count_batch(uint64_t *bins, uint64_t batch) {
    for (int i = 0; i < BATCH_SIZE; i++) bins[scramble(batch * BATCH_SIZE + i) % BINS]++;
}

static void *count_shared(void *unused) {
    for (int batch = 0; batch < BATCHES; batch++) {
        lock(); /* HERE */
        count_batch(histogram, batch);
        locked = false;
    }
    return unused;
}

static void *count_privately(void *unused) {
    uint64_t bins[BINS] = {0};
    for (int batch = 0; batch < BATCHES; batch++) count_batch(bins, batch);
    lock();
    for (int bin = 0; bin < BINS; bin++) histogram[bin] += bins[bin];
    locked = false;
    return unused;
}

int main(int argc, char **argv) {
    void *(*worker)(void *) = wants_fix(argc, argv) ? count_privately : count_shared;
    run_together(worker, worker, NULL);
    return print_result(histogram[0]);
}
