/* cause: true-sharing. Two threads take and drop a reference to one object for every request.
   The fix holds one reference for all of a thread's requests. */
#include "example.h"

#include <stdatomic.h>

enum { REQUESTS = 25000000 };

static _Alignas(128) atomic_long references;
static _Alignas(128) atomic_ulong served;

static void *serve(void *unused) {
    uint64_t sum = 0;
    for (int request = 0; request < REQUESTS; request++) {
        references++; /* HERE */
        sum += scramble(request);
        references--; /* HERE */
    }
    served += sum;
    return unused;
}

static void *serve_with_one_reference(void *unused) {
    uint64_t sum = 0;
    references++;
    for (int request = 0; request < REQUESTS; request++) sum += scramble(request);
    references--;
    served += sum;
    return unused;
}

int main(int argc, char **argv) {
    void *(*worker)(void *) = wants_fix(argc, argv) ? serve_with_one_reference : serve;
    run_together(worker, worker, NULL);
    return print_result(served + references);
}
