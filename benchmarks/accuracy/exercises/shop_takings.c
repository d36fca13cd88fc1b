/* cause: dependency-chain. Sales arrive grouped by shop, so each addition waits for the total just stored; the fix
 * spreads them over eight tables. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { SHOPS = 12, SALES = 8192, ROUNDS = 30000, TABLES = 8 };

typedef struct {
    uint32_t shop;
    float amount;
} Sale;

NOINLINE static void add_up(const Sale *sales, size_t count, float *takings) {
    for (size_t i = 0; i < count; i++) takings[sales[i].shop] += sales[i].amount; /* HERE */
}

NOINLINE static void add_up_spread(const Sale *sales, size_t count, float *takings) {
    float partial[TABLES][SHOPS] = {0};
    for (size_t i = 0; i < count; i += TABLES)
        for (int t = 0; t < TABLES; t++) partial[t][sales[i + t].shop] += sales[i + t].amount;
    for (int t = 0; t < TABLES; t++)
        for (int shop = 0; shop < SHOPS; shop++) takings[shop] += partial[t][shop];
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    Sale *sales = malloc(SALES * sizeof *sales);
    for (size_t i = 0; i < SALES; i++) sales[i] = (Sale){i * SHOPS / SALES, random_below(400) * 0.25f};
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        float takings[SHOPS] = {0};
        (fixed ? add_up_spread : add_up)(sales, configured(SALES), takings);
        total += (uint64_t)takings[round % SHOPS];
    }
    print_result(total);
}
