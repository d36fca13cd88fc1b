/* cause: cpu-starved. The main thread pins itself, and its workers inherit that one CPU and take turns on it.
   The fix restores the affinity before it starts them. */
#include "example.h"

#include <sched.h>
#include <stdatomic.h>

enum { CANDIDATES = 300000000 };

static atomic_ulong found;

static void *search(void *unused) {
    uint64_t matches = 0;
    for (uint64_t candidate = 0; candidate < CANDIDATES; candidate++) {
        matches += scramble(candidate) % 1024 == 0; /* HERE */
    }
    found += matches;
    return unused;
}

static void set_affinity(const cpu_set_t *cpus) {
    if (sched_setaffinity(0, sizeof *cpus, cpus) != 0) err(1, "sched_setaffinity");
}

int main(int argc, char **argv) {
    cpu_set_t allowed, current;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) err(1, "sched_getaffinity");
    CPU_ZERO(&current);
    CPU_SET(sched_getcpu(), &current);
    set_affinity(&current);

    if (wants_fix(argc, argv)) set_affinity(&allowed);
    run_together(search, search, NULL);
    return print_result(found);
}
