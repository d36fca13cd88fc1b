/* cause: lock-contention. Two threads take one mutex for every item that they add to the sales table; fixed, each fills
 * a table of its own and merges it at the end. */
#include "../support.h"

#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

struct Item {
    uint32_t product, pence;
};

class Sales {
  public:
    void record(const Item &item) {
        const std::lock_guard<std::mutex> guard(mutex); /* HERE */
        takings[item.product] += item.pence;
    } /* HERE */

    void absorb(const Sales &other) {
        const std::lock_guard<std::mutex> guard(mutex);
        for (const auto &[product, pence] : other.takings) takings[product] += pence;
    }

    uint64_t audit() const {
        uint64_t sum = 0;
        for (const auto &[product, pence] : takings) sum += product * pence;
        return sum;
    }

  private:
    std::mutex mutex;
    std::unordered_map<uint32_t, uint64_t> takings;
};

NOINLINE static void run_till(const std::vector<Item> &belt, Sales &sales) {
    const int rounds = 400;
    for (int round = 0; round < rounds; round++)
        for (const Item &item : belt) sales.record(item); /* HERE */
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Item> belts[2];
    for (auto &belt : belts)
        while (belt.size() < 10000) belt.push_back({uint32_t(random_below(500)), uint32_t(random_below(2000))});
    Sales shop;
    const auto shift = [&](int till) {
        Sales own;
        run_till(belts[till], fixed ? own : shop);
        shop.absorb(own);
    };
    std::thread first(shift, 0), second(shift, 1);
    first.join();
    second.join();
    print_result(shop.audit());
}
