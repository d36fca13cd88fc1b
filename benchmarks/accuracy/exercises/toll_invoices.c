/* cause: memory-latency. Each passage reads a random account of a 96 MB table and then signs a receipt, which leaves
 * little room to overlap the reads; fixed, the account of a later passage is prefetched. */
#include "../support.h"

enum { ACCOUNTS = 3 << 22, PASSAGES = 1 << 21, AHEAD = 16, ROUNDS = 9 };

static inline uint64_t sign(uint64_t account, uint64_t passage) {
    uint64_t a = account, b = account + passage, c = account ^ 0x5bd1e995, d = account - passage;
#pragma GCC unroll 6
    for (int i = 0; i < 6; i++) {
        a += b;
        c += d;
        b = (b << 13 | b >> 51) ^ c;
        d = (d << 21 | d >> 43) ^ a;
    }
    return a ^ b ^ c ^ d;
}

NOINLINE static uint64_t bill(const uint64_t *accounts, const uint32_t *passages, bool prefetch) {
    uint64_t receipts = 0;
    for (size_t i = 0; i < PASSAGES; i++) {
        if (prefetch) __builtin_prefetch(&accounts[passages[i + AHEAD]]);
        const uint64_t account = accounts[passages[i]]; /* HERE */
        receipts += sign(account, i);
    }
    return receipts;
}

int main(int argc, char **argv) {
    uint64_t *accounts = allocate_pages(ACCOUNTS * sizeof *accounts, MADV_HUGEPAGE);
    uint32_t *passages = allocate_pages((PASSAGES + AHEAD) * sizeof *passages, MADV_HUGEPAGE);
    for (size_t i = 0; i < ACCOUNTS; i++) accounts[i] = i * 2654435761u;
    for (size_t i = 0; i < PASSAGES; i++) passages[i] = random_below(ACCOUNTS);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        total += bill(accounts, passages, wants_fix(argc, argv));
        touch(accounts);
    }
    print_result(total);
}
