/* cause: none. Two threads update neighbouring tallies, but each tally has cache lines of its own. */
#include "../support.h"
#include <array>
#include <thread>
#include <vector>

class alignas(128) Tally {
  public:
    void record(unsigned face) {
        counts_[face]++;
    }
    uint64_t pips() const {
        uint64_t sum = 0;
        for (size_t face = 0; face < counts_.size(); face++) sum += counts_[face] * (face + 1);
        return sum;
    }

  private:
    std::array<uint64_t, 100> counts_{};
};

static void roll(Tally &tally, uint64_t first, uint64_t count) {
    for (uint64_t i = first; i < first + count; i++) tally.record((scramble(i) >> 32) * 100 >> 32);
}

int main() {
    const uint64_t rolls = 600000000;
    std::vector<Tally> tallies(2);
    std::vector<std::thread> tables;
    for (size_t t = 0; t < tallies.size(); t++) tables.emplace_back(roll, std::ref(tallies[t]), t * rolls, rolls);
    for (auto &table : tables) table.join();
    print_result(tallies[0].pips() + tallies[1].pips());
}
