/* cause: divider. Each hash is reduced to a bucket with `%`, by a size that the compiler does not know.
   The size is a power of two, so the fix is a mask. */
#include "example.h"

enum { KEYS = 2048, BUCKETS = 512, ROUNDS = 160000 };

SEPARATE static void assign(uint32_t *bucket_of, const uint64_t *hashes, uint64_t buckets) {
    for (int key = 0; key < KEYS; key++) {
        bucket_of[key] = hashes[key] % buckets; /* HERE */
    }
}

SEPARATE static void assign_by_mask(uint32_t *bucket_of, const uint64_t *hashes, uint64_t buckets) {
    for (int key = 0; key < KEYS; key++) bucket_of[key] = hashes[key] & (buckets - 1);
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    static uint64_t hashes[KEYS];
    static uint32_t bucket_of[KEYS];
    for (int key = 0; key < KEYS; key++) hashes[key] = scramble(key);

    uint64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        (fixed ? assign_by_mask : assign)(bucket_of, hashes, BUCKETS);
        sum += bucket_of[round % KEYS];
    }
    return print_result(sum);
}
