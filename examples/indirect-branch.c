/* cause: branch-mispredict. Shapes of four kinds come in random order, so the target of each call is a surprise.
   The fix sorts the shapes by kind. */
#include "example.h"

enum { SHAPES = 100000, KINDS = 4, ROUNDS = 1100 };

struct shape {
    uint16_t kind, size;
};

static uint64_t square(uint64_t size) {
    return size * size;
}

static uint64_t triangle(uint64_t size) {
    return size * size / 2;
}

static uint64_t circle(uint64_t size) {
    return size * size * 201 / 256;
}

static uint64_t hexagon(uint64_t size) {
    return size * size * 665 / 256;
}

static uint64_t (*const area_of[KINDS])(uint64_t) = {square, triangle, circle, hexagon};

SEPARATE static uint64_t total_area(const struct shape *shapes) {
    uint64_t total = 0;
    for (int i = 0; i < SHAPES; i++) {
        total += area_of[shapes[i].kind](shapes[i].size); /* HERE */
    }
    return total;
}

static int by_kind(const void *a, const void *b) {
    return ((const struct shape *)a)->kind - ((const struct shape *)b)->kind;
}

int main(int argc, char **argv) {
    static struct shape shapes[SHAPES];
    for (int i = 0; i < SHAPES; i++) shapes[i] = (struct shape){.kind = scramble(i) % KINDS, .size = i % 100};
    if (wants_fix(argc, argv)) qsort(shapes, SHAPES, sizeof *shapes, by_kind);

    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) total += total_area(shapes);
    return print_result(total);
}
