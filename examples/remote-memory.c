/* cause: remote-memory. A table is placed on one NUMA node and searched from another.
   The fix places it on the node of the thread that uses it. With one node, the two runs are the same. */
#include "example.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>

enum { ENTRIES = 1 << 25, LOOKUPS = 4000000, MAX_NODES = 1024, WORD_BITS = 8 * sizeof(long) };

static unsigned stay_on_this_node(void) {
    unsigned cpu, node;
    if (getcpu(&cpu, &node) != 0) err(1, "getcpu");
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0) err(1, "sched_setaffinity");
    return node;
}

static unsigned another_node(unsigned home) {
    unsigned long allowed[MAX_NODES / WORD_BITS] = {0};
    if (syscall(SYS_get_mempolicy, NULL, allowed, MAX_NODES + 1L, NULL, MPOL_F_MEMS_ALLOWED) == 0)
        for (unsigned node = 0; node < MAX_NODES; node++)
            if (node != home && allowed[node / WORD_BITS] >> node % WORD_BITS & 1) return node;
    warnx("no other NUMA node is available, so the table stays local");
    return home;
}

static void place_on_node(void *start, size_t bytes, unsigned node) {
    unsigned long nodes[MAX_NODES / WORD_BITS] = {0};
    nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    if (syscall(SYS_mbind, start, bytes, MPOL_BIND, nodes, MAX_NODES + 1L, 0) != 0) warn("mbind");
}

SEPARATE static uint64_t search(const uint64_t *table) {
    uint64_t key = 0;
    for (int i = 0; i < LOOKUPS; i++) {
        key = table[(key + i) % ENTRIES]; /* HERE */
    }
    return key;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    unsigned home = stay_on_this_node();
    uint64_t *table = allocate(ENTRIES * sizeof *table);
    place_on_node(table, ENTRIES * sizeof *table, fixed ? home : another_node(home));
    for (size_t i = 0; i < ENTRIES; i++) table[i] = i * 0x9e3779b97f4a7c15 >> 32;
    return print_result(search(table));
}
