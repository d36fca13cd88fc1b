/* cause: none. Two threads share an atomic counter and a table, but add to one rarely and only read the other. */
#include "../support.h"

#include <array>
#include <atomic>
#include <thread>

using Prices = std::array<uint32_t, 4096>;

NOINLINE static uint64_t count_affordable(const Prices &prices, uint32_t budget) {
    uint32_t cheap = 0, bargains = 0;
    for (uint32_t price : prices) {
        cheap += price < budget;
        bargains += price * 3 < budget;
    }
    return uint64_t{cheap} + bargains;
}

static void survey(const Prices &prices, std::atomic<uint64_t> &total) {
    for (int batch = 0; batch < 19000; batch++) {
        uint64_t count = 0;
        for (uint32_t budget = 0; budget < 64; budget++) count += count_affordable(prices, budget * 100 + batch);
        total += count;
    }
}

int main() {
    static Prices prices;
    for (uint32_t &price : prices) price = random_below(20000);
    alignas(128) std::atomic<uint64_t> total{0};
    std::thread worker([&] { survey(prices, total); });
    survey(prices, total);
    worker.join();
    print_result(total);
}
