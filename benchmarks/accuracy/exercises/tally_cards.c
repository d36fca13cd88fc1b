/* cause: split-access. A 48-byte file header puts each card's 32-byte block of counts across two cache lines; fixed,
 * the header is padded to 64 bytes. */
/* flags: -O2 -g -mavx2 */
#include "../support.h"
#include <immintrin.h>

enum { CARDS = 256, HEADER = 48, ROUNDS = 4500000 };

struct card {
    uint32_t counts[8];
    char district[32];
};

NOINLINE static void add_ballots(struct card *cards, const uint32_t *ballots) {
    const __m256i added = _mm256_loadu_si256((const __m256i *)ballots);
#pragma GCC unroll 4
    for (int i = 0; i < CARDS; i++) {
        __m256i *counts = (__m256i *)cards[i].counts;
        _mm256_storeu_si256(counts, _mm256_add_epi32(_mm256_loadu_si256(counts), added)); /* HERE */
    }
}

int main(int argc, char **argv) {
    char *file = allocate_pages(64 + CARDS * sizeof(struct card), MADV_HUGEPAGE);
    struct card *cards = (struct card *)(file + configured(wants_fix(argc, argv) ? 64 : HEADER));
    uint32_t ballots[64][8];
    for (int box = 0; box < 64; box++)
        for (int party = 0; party < 8; party++) ballots[box][party] = random_below(50);
    for (int round = 0; round < ROUNDS; round++) add_ballots(cards, ballots[round % 64]);
    uint64_t total = 0;
    for (int i = 0; i < CARDS; i++) total += cards[i].counts[i % 8];
    print_result(total);
}
