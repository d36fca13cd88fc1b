/* cause: sparse-access. The stencil walks down the columns of a row-major plate; the fix swaps the loops. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

enum { STEPS = 24 };

typedef struct {
    size_t side;
    int32_t *cells;
} Plate;

static Plate new_plate(size_t side) {
    return (Plate){side, allocate_pages(side * side * sizeof(int32_t), MADV_HUGEPAGE)};
}

static inline void relax(const Plate *from, Plate *to, size_t y, size_t x) {
    size_t n = from->side;
    const int32_t *c = from->cells + y * n + x;
    to->cells[y * n + x] = (c[-1] + c[1] + *(c - n) + c[n]) >> 2; /* HERE */
}

static void step_columns(const Plate *from, Plate *to) {
    for (size_t x = 1; x < from->side - 1; x++)
        for (size_t y = 1; y < from->side - 1; y++) relax(from, to, y, x); /* HERE */
}

static void step_rows(const Plate *from, Plate *to) {
    for (size_t y = 1; y < from->side - 1; y++)
        for (size_t x = 1; x < from->side - 1; x++) relax(from, to, y, x);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    size_t side = configured(3000);
    Plate plates[2] = {new_plate(side), new_plate(side)};
    for (size_t i = 0; i < side * side; i++) plates[0].cells[i] = random_below(100000);
    for (int step = 0; step < STEPS; step++)
        (fixed ? step_rows : step_columns)(&plates[step % 2], &plates[1 - step % 2]);
    uint64_t heat = 0;
    for (size_t i = 0; i < side * side; i++) heat += plates[STEPS % 2].cells[i];
    print_result(heat);
}
