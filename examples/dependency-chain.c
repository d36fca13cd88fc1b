/* cause: dependency-chain. A polynomial hash multiplies its running value once for every word, each step waiting for
   the last. The fix takes four words a step, with the powers of the base worked out beforehand. */
#include "example.h"

enum { WORDS = 2048, ROUNDS = 350000 };

SEPARATE static uint64_t hash(const uint64_t *words, uint64_t base, uint64_t value) {
    for (int i = 0; i < WORDS; i++) {
        value = value * base + words[i]; /* HERE */
    }
    return value;
}

SEPARATE static uint64_t hash_by_fours(const uint64_t *words, uint64_t base, uint64_t value) {
    uint64_t base2 = base * base, base3 = base2 * base, base4 = base2 * base2;
    for (const uint64_t *w = words; w < words + WORDS; w += 4)
        value = value * base4 + (w[0] * base3 + w[1] * base2 + w[2] * base + w[3]);
    return value;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    static uint64_t words[WORDS];
    for (int i = 0; i < WORDS; i++) words[i] = scramble(i);

    uint64_t value = 0;
    for (int round = 0; round < ROUNDS; round++) value = (fixed ? hash_by_fours : hash)(words, 1000003, value);
    return print_result(value);
}
