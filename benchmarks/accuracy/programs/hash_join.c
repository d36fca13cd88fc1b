/* cause: memory-latency. Each row probes a 128 MiB table, with too much work between probes for their misses to
 * overlap; fixed, the slot of a later row is prefetched. */
#include "../support.h"

enum { SLOTS = 1 << 23, LOOKAHEAD = 16, TAX_BANDS = 16 };

struct customer {
    uint64_t id;
    uint64_t balance;
};

static uint32_t band_rates[TAX_BANDS];

static inline uint64_t tax_on(uint64_t balance) {
    uint64_t tax = 0;
    for (int band = 0; band < TAX_BANDS; band++) tax += (balance >> band) * band_rates[band]; /* HERE */
    return tax;
}

NOINLINE static uint64_t join(const struct customer *table, uint64_t rows, bool prefetch) {
    uint64_t total = 0;
    for (uint64_t row = 0; row < rows; row++) {
        if (prefetch) __builtin_prefetch(&table[scramble(row + LOOKAHEAD) % SLOTS]);
        const struct customer *match = &table[scramble(row) % SLOTS];
        total += tax_on(match->balance); /* HERE */
    }
    return total;
}

int main(int argc, char **argv) {
    struct customer *table = allocate_pages(SLOTS * sizeof *table, MADV_HUGEPAGE);
    for (uint64_t i = 0; i < SLOTS; i++) table[i] = (struct customer){.id = i, .balance = i * 7};
    for (int band = 0; band < TAX_BANDS; band++) band_rates[band] = random_below(50);
    print_result(join(table, 9500000, wants_fix(argc, argv)));
}
