/* cause: branch-mispredict. Whether a ballot goes on the pile is a coin toss; the fix always writes it and advances
 * the end of the pile by the outcome. */
#include "../support.h"

enum { BALLOTS = 1 << 18, ROUNDS = 800 };

static size_t collect(const uint32_t *districts, size_t count, uint32_t boundary, uint32_t *pile) {
    size_t height = 0;
    for (size_t i = 0; i < count; i++) {
        if (districts[i] < boundary) /* HERE */
            pile[height++] = i;      /* HERE */
    }
    return height;
}

static size_t collect_always(const uint32_t *districts, size_t count, uint32_t boundary, uint32_t *pile) {
    size_t height = 0;
    for (size_t i = 0; i < count; i++) {
        pile[height] = i;
        height += districts[i] < boundary;
    }
    return height;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    uint32_t *districts = malloc(BALLOTS * sizeof *districts), *pile = calloc(BALLOTS, sizeof *pile);
    for (size_t i = 0; i < BALLOTS; i++) districts[i] = random_below(1000);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t boundary = 400 + random_below(200);
        size_t height = (fixed ? collect_always : collect)(districts, BALLOTS, boundary, pile);
        total += height + pile[height / 2];
    }
    print_result(total);
}
