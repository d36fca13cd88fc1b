/* cause: none. The source divides for every coin, but the divisors are constants, so the code only multiplies and
 * shifts. */
#include "../support.h"
#include <vector>

constexpr int ROUNDS = 80000;

template <uint32_t Coin> static inline uint32_t take(uint32_t &cents) {
    const uint32_t coins = cents / Coin;
    cents %= Coin;
    return coins;
}

NOINLINE static uint64_t coins_needed(const std::vector<uint32_t> &refunds) {
    uint64_t coins = 0;
    for (uint32_t amount : refunds) {
        uint32_t euros = amount / 100, cents = amount % 100;
        coins += take<2>(euros);
        coins += take<20>(cents);
        coins += euros + cents;
    }
    return coins;
}

int main() {
    std::vector<uint32_t> refunds(4000);
    for (auto &cents : refunds) cents = random_below(5000);
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        total += coins_needed(refunds);
        touch(refunds.data());
    }
    print_result(total);
}
