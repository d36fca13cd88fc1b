/* cause: memory-latency. The wagons of a train are linked across 64 MB in no order, so each step waits for memory;
 * fixed, they are stored in the order of the links. */
#include "../support.h"

enum { WAGONS = 1 << 21, ROUNDS = 4 };

struct wagon {
    struct wagon *next;
    uint64_t tare, cargo, axles;
};

/* A one-to-one shuffle of the slots. */
static uint32_t scattered(uint32_t n) {
    n = n * 0x9e3779b1u % WAGONS;
    n = (n ^ n >> 11) * 0x85ebca6bu % WAGONS;
    return n ^ n >> 10;
}

NOINLINE static uint64_t train_weight(const struct wagon *wagon) {
    uint64_t weight = 0;
    for (; wagon; wagon = wagon->next)        /* HERE */
        weight += wagon->tare + wagon->cargo; /* HERE */
    return weight;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    struct wagon *yard = allocate_pages(WAGONS * sizeof *yard, MADV_HUGEPAGE), *first = NULL;
    for (uint32_t n = WAGONS; n-- > 0;) {
        struct wagon *wagon = &yard[fixed ? n : scattered(n)];
        *wagon = (struct wagon){first, 20 + n % 8, n % 64, 4};
        first = wagon;
    }
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        total += train_weight(first);
        touch(yard);
    }
    print_result(total);
}
