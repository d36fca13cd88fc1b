/* cause: false-sharing. Two threads draw from generators and add to tallies that are neighbours in one array; fixed,
 * each thread's state has a cache line to itself. */
#include "../support.h"

#include <algorithm>
#include <thread>
#include <vector>

struct Trader {
    uint64_t seed, payout, paths;

    NOINLINE int32_t move() {
        seed = seed * 6364136223846793005 + 1442695040888963407; /* HERE */
        return int32_t(seed >> 56) - 127;                        /* HERE */
    }

    NOINLINE void settle(int32_t price, int32_t strike) {
        payout += std::max(price - strike, 0); /* HERE */
        paths++;                               /* HERE */
    }
};

template <size_t Boundary> struct alignas(128) Desk {
    struct alignas(Boundary) Seat : Trader {};
    Seat seats[2];
};

static void simulate(Trader &trader) {
    const int rounds = 15000000;
    for (int round = 0; round < rounds; round++) {
        int32_t price = 10000;
        for (int quarter = 0; quarter < 4; quarter++) price += trader.move();
        trader.settle(price, 10020);
    }
}

template <class Office> static uint64_t value_option() {
    Office office{};
    std::vector<std::thread> threads;
    for (Trader &trader : office.seats) {
        trader.seed = random_below(1 << 30);
        threads.emplace_back(simulate, std::ref(trader));
    }
    for (std::thread &thread : threads) thread.join();
    uint64_t total = 0;
    for (const Trader &trader : office.seats) total += trader.payout + trader.paths;
    return total;
}

int main(int argc, char **argv) {
    print_result(wants_fix(argc, argv) ? value_option<Desk<128>>() : value_option<Desk<8>>());
}
