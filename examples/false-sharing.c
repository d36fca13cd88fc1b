/* cause: false-sharing. One thread counts bytes sent and another bytes received, in neighbouring fields.
   The fix gives each field a cache line of its own. */
#include "example.h"

#include <stdatomic.h>

enum { MESSAGES = 50000000 };

/* 128 bytes, because some CPUs have lines of that size and others fetch lines in pairs. */
static _Alignas(128) struct { atomic_ulong sent, received; } traffic;
static struct { _Alignas(128) atomic_ulong sent, received; } padded_traffic;

struct counters {
    atomic_ulong *sent, *received;
};

static void *sender(void *counters) {
    atomic_ulong *sent = ((struct counters *)counters)->sent;
    for (int i = 0; i < MESSAGES; i++) {
        *sent += 1500; /* HERE */
    }
    return NULL;
}

static void *receiver(void *counters) {
    atomic_ulong *received = ((struct counters *)counters)->received;
    for (int i = 0; i < MESSAGES; i++) {
        *received += 40; /* HERE */
    }
    return NULL;
}

int main(int argc, char **argv) {
    struct counters counters = {&traffic.sent, &traffic.received};
    if (wants_fix(argc, argv)) counters = (struct counters){&padded_traffic.sent, &padded_traffic.received};
    run_together(sender, receiver, &counters);
    return print_result(*counters.sent + *counters.received);
}
