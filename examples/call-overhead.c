/* cause: call-overhead. A loop calls a one-line accessor that the compiler cannot see, as if from another file.
   The fix lets it be inlined, as moving it to a header or building with -flto would. */
#include "example.h"

enum { ITEMS = 2048, ROUNDS = 250000 };

struct basket {
    uint32_t prices[ITEMS];
};

SEPARATE static uint32_t price_at(const struct basket *basket, size_t item) {
    return basket->prices[item]; /* HERE */
}

static inline uint32_t inline_price_at(const struct basket *basket, size_t item) {
    return basket->prices[item];
}

SEPARATE static uint64_t total(const struct basket *basket) {
    uint64_t sum = 0;
    for (size_t item = 0; item < ITEMS; item++) {
        sum += price_at(basket, item); /* HERE */
    }
    return sum;
}

SEPARATE static uint64_t total_inlined(const struct basket *basket) {
    uint64_t sum = 0;
    for (size_t item = 0; item < ITEMS; item++) sum += inline_price_at(basket, item);
    return sum;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    static struct basket basket;
    for (int item = 0; item < ITEMS; item++) basket.prices[item] = item;

    uint64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) sum += (fixed ? total_inlined : total)(&basket);
    return print_result(sum);
}
