/* cause: cache-conflict. The rows of a small pattern are 8192 bytes apart, so the 192 lines of a column compete for a
 * few cache sets; fixed, each row is one line longer. */
#include "../support.h"

enum { ROWS = 192, THREADS = 64, PITCH = 2048, ROUNDS = 27000 };

/* Counts how often one warp thread changes colour from row to row. */
NOINLINE static uint32_t colour_changes(const uint32_t *cell, size_t pitch) {
    uint32_t changes = 0, previous = 0;
    for (int row = 0; row < ROWS; row++, cell += pitch) {
        changes += *cell != previous; /* HERE */
        previous = *cell;             /* HERE */
    }
    return changes;
}

static uint32_t *draw_pattern(size_t pitch) {
    uint32_t *pattern = allocate_pages(ROWS * pitch * sizeof *pattern, MADV_HUGEPAGE);
    for (int row = 0; row < ROWS; row++)
        for (int thread = 0; thread < THREADS; thread++) pattern[row * pitch + thread] = random_below(4);
    return pattern;
}

int main(int argc, char **argv) {
    const size_t pitch = configured(wants_fix(argc, argv) ? PITCH + 16 : PITCH);
    uint32_t *pattern = draw_pattern(pitch);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pattern[round % ROWS * pitch + round % THREADS] ^= 1;
        for (int thread = 0; thread < THREADS; thread++) total += colour_changes(pattern + thread, pitch);
    }
    print_result(total);
}
