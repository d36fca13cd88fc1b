/* cause: branch-mispredict. A floating-point compare of density sends each apple to one of two belts at random; the
 * division before it costs much less. Fixed, the compare selects the belt by index. */
#include "../support.h"

enum { APPLES = 50000, ROUNDS = 2500 };

static double mass[APPLES], volume[APPLES];
static uint16_t juice[APPLES], table[APPLES];

NOINLINE static size_t grade(double firm) {
    size_t to_juice = 0, to_table = 0;
    for (int i = 0; i < APPLES; i++) {
        if (mass[i] / volume[i] > firm) /* HERE */
            table[to_table++] = i;      /* HERE */
        else
            juice[to_juice++] = i; /* HERE */
    }
    return to_table;
}

NOINLINE static size_t grade_by_index(double firm) {
    size_t to_table = 0;
    for (int i = 0; i < APPLES; i++) {
        table[to_table] = juice[i - to_table] = i;
        to_table += mass[i] / volume[i] > firm;
    }
    return to_table;
}

int main(int argc, char **argv) {
    for (int i = 0; i < APPLES; i++) {
        volume[i] = 150 + random_below(100);
        mass[i] = volume[i] * (0.7 + random_below(2000) * 1e-4);
    }
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const size_t firm = (wants_fix(argc, argv) ? grade_by_index : grade)(0.79 + round % 20 * 1e-3);
        total += firm + table[firm / 2] + juice[(APPLES - firm) / 2];
    }
    print_result(total);
}
