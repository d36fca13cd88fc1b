/* cause: memory-bandwidth. Each query streams all 192 MiB of embeddings through a vectorised loop; fixed, all queries
 * visit a block while it is in the cache. */
/* flags: -O3 -march=native -g */
#include "../support.h"

enum { DIMENSIONS = 512, VECTORS = 3 << 16, QUERIES = 72, BLOCK = 64 };

typedef int16_t embedding[DIMENSIONS];

NOINLINE static int best_score(embedding *vectors, size_t count, const embedding query, int best) {
    for (size_t v = 0; v < count; v++) {
        int score = 0;
        for (int d = 0; d < DIMENSIONS; d++) score += vectors[v][d] * query[d]; /* HERE */
        best = score > best ? score : best;
    }
    return best;
}

int main(int argc, char **argv) {
    embedding *vectors = allocate_pages(VECTORS * sizeof(embedding), MADV_HUGEPAGE);
    for (size_t v = 0; v < VECTORS; v++)
        for (int d = 0; d < DIMENSIONS; d++) vectors[v][d] = (int16_t)((v * 31 + d) & 127);
    const size_t block = wants_fix(argc, argv) ? BLOCK : VECTORS;
    int best[QUERIES] = {0};
    for (size_t first = 0; first < VECTORS; first += block)
        for (int q = 0; q < QUERIES; q++) best[q] = best_score(vectors + first, block, vectors[q], best[q]);
    uint64_t total = 0;
    for (int q = 0; q < QUERIES; q++) total += best[q];
    print_result(total);
}
