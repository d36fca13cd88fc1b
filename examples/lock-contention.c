/* cause: lock-contention. Two threads compute digests while holding the ledger's mutex, so one is always asleep.
   The fix computes first, and locks only to add the result. */
#include "example.h"

enum { ENTRIES = 5000, DIGEST_STEPS = 50000 };

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t ledger;

SEPARATE static uint64_t digest(uint64_t entry) {
    uint64_t sum = 0;
    for (int step = 0; step < DIGEST_STEPS; step++) sum += scramble(entry + step);
    return sum;
}

static void *post(void *unused) {
    for (int entry = 0; entry < ENTRIES; entry++) {
        pthread_mutex_lock(&ledger_lock); /* HERE */
        ledger += digest(entry);
        pthread_mutex_unlock(&ledger_lock);
    }
    return unused;
}

static void *post_with_short_lock(void *unused) {
    for (int entry = 0; entry < ENTRIES; entry++) {
        uint64_t result = digest(entry);
        pthread_mutex_lock(&ledger_lock);
        ledger += result;
        pthread_mutex_unlock(&ledger_lock);
    }
    return unused;
}

int main(int argc, char **argv) {
    void *(*worker)(void *) = wants_fix(argc, argv) ? post_with_short_lock : post;
    run_together(worker, worker, NULL);
    return print_result(ledger);
}
