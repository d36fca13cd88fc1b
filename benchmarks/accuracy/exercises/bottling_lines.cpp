/* cause: false-sharing. Each thread has counters of its own, but both sets lie in one cache line; fixed, each set has a
 * line to itself. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <array>
#include <atomic>
#include <thread>
#include <vector>

struct Bottle {
    uint16_t millilitres, cap_torque;
};

template <size_t alignment> struct alignas(alignment) Counters { std::atomic<uint64_t> checked{0}, rejected{0}; };

static bool faulty(const Bottle &bottle) {
    return bottle.millilitres < 492 || bottle.cap_torque > 198;
}

template <class Tally> NOINLINE static void inspect(const std::vector<Bottle> &crate, Tally &tally) {
    for (const Bottle &bottle : crate) {
        tally.checked.fetch_add(1, std::memory_order_relaxed);                      /* HERE */
        if (faulty(bottle)) tally.rejected.fetch_add(1, std::memory_order_relaxed); /* HERE */
    }
}

template <size_t alignment> static uint64_t run_shift(const std::vector<Bottle> &crate) {
    alignas(128) std::array<Counters<alignment>, 2> tallies;
    std::vector<std::thread> lines;
    lines.reserve(tallies.size());
    for (auto &tally : tallies)
        lines.emplace_back([&crate, &tally] {
            const int rounds = 7500;
            for (int round = 0; round < rounds; round++) inspect(crate, tally);
        });
    for (std::thread &line : lines) line.join();
    uint64_t result = 0;
    for (const auto &tally : tallies) result += tally.checked + 1000 * tally.rejected;
    return result;
}

int main(int argc, char **argv) {
    std::vector<Bottle> crate(5000);
    for (Bottle &bottle : crate) bottle = {uint16_t(491 + random_below(60)), uint16_t(100 + random_below(100))};
    print_result(wants_fix(argc, argv) ? run_shift<128>(crate) : run_shift<16>(crate));
}
