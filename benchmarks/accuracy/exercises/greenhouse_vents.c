/* cause: call-overhead. Each cell calls three tiny helpers that cannot be inlined; fixed, the same helpers are inlined.
 */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

struct house {
    int columns, rows;
    int *warmth, *opening;
};

static inline int index_of(const struct house *house, int column, int row) {
    return row * house->columns + column;
}

static inline int limit(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

static inline int blend(int old, int wanted) {
    return (3 * old + wanted) >> 2;
}

NOINLINE int grid_index(const struct house *house, int column, int row) {
    return index_of(house, column, row); /* HERE */
}

NOINLINE int util_limit(int value, int low, int high) {
    return limit(value, low, high); /* HERE */
}

NOINLINE int util_blend(int old, int wanted) {
    return blend(old, wanted); /* HERE */
}

NOINLINE static void adjust(const struct house *house, int target) {
    for (int row = 0; row < house->rows; row++) {
        for (int column = 0; column < house->columns; column++) {
            const int at = grid_index(house, column, row);                     /* HERE */
            const int wanted = util_limit(house->warmth[at] - target, 0, 100); /* HERE */
            house->opening[at] = util_blend(house->opening[at], wanted);       /* HERE */
        }
    }
}

NOINLINE static void adjust_inlined(const struct house *house, int target) {
    for (int row = 0; row < house->rows; row++) {
        for (int column = 0; column < house->columns; column++) {
            const int at = index_of(house, column, row);
            const int wanted = limit(house->warmth[at] - target, 0, 100);
            house->opening[at] = blend(house->opening[at], wanted);
        }
    }
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    struct house house = {.columns = 150, .rows = 40};
    const int cells = house.columns * house.rows;
    house.warmth = calloc(cells, sizeof(int));
    house.opening = calloc(cells, sizeof(int));
    if (!house.warmth || !house.opening) abort();
    for (int i = 0; i < cells; i++) house.warmth[i] = 250 + (int)random_below(40);
    uint64_t total = 0;
    for (int minute = 0; minute < 32000; minute++) {
        (fixed ? adjust_inlined : adjust)(&house, 200 + minute % 30);
        total += house.opening[minute % cells];
    }
    print_result(total);
    free(house.warmth);
    free(house.opening);
    return 0;
}
