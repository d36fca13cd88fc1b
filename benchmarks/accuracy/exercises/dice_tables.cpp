/* cause: none. Two threads fill histograms, but each has its own cache lines and the rolls spread over many bins. */
#include "../support.h"
#include <thread>

constexpr int FACES = 1024, THROWS = 1000;
constexpr int ROUNDS = 300000;

struct alignas(128) Table {
    uint32_t seen[FACES] = {};
    uint64_t thrown = 0;

    NOINLINE void play(uint64_t seed) {
        for (int i = 0; i < THROWS; i++) {
            const uint64_t roll = scramble(seed + i);
            seen[roll % FACES]++;
        }
        thrown += THROWS;
    }
};

int main() {
    static Table tables[2];
    const auto evening = [](int table) {
        for (uint64_t round = 0; round < ROUNDS; round++) tables[table].play((round * 2 + table) * THROWS);
    };
    std::thread other(evening, 1);
    evening(0);
    other.join();
    uint64_t total = 0;
    for (const Table &table : tables)
        for (uint64_t face = 0; face < FACES; face++) total += face * table.seen[face];
    print_result(total + tables[0].thrown + tables[1].thrown);
}
