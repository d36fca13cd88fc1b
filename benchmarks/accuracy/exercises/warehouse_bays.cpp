/* cause: tlb-miss. A route reads the one-line label of thousands of bays, each on a page of its own, though the labels
 * fit in the cache; fixed, the same lines lie together on a few pages. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <numeric>
#include <vector>

struct alignas(64) Label {
    uint32_t next, pallets, weight, limit;
};

struct Bay : Label {
    uint32_t contents[1036];
};

template <class Entry> class Warehouse {
  public:
    explicit Warehouse(size_t count)
        : bays_(static_cast<Entry *>(allocate_pages(count * sizeof(Entry), MADV_NOHUGEPAGE))) {
        std::vector<uint32_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        for (size_t i = count - 1; i > 0; i--) std::swap(order[i], order[random_below(i + 1)]);
        for (size_t i = 0; i < count; i++) {
            Label &label = bays_[order[i]];
            label.next = order[(i + 1) % count];
            label.pallets = random_below(30);
            label.weight = 20 + random_below(60);
            label.limit = 1500;
        }
    }

    NOINLINE uint64_t inspect(uint32_t start, size_t stops) const {
        uint64_t excess = 0;
        for (uint32_t at = start; stops > 0; stops--) {
            const Label &label = bays_[at];
            excess += std::max(label.pallets * label.weight, label.limit) - label.limit; /* HERE */
            at = label.next;                                                             /* HERE */
        }
        return excess;
    }

  private:
    Entry *bays_;
};

template <class Entry> static uint64_t audit(size_t count) {
    const Warehouse<Entry> warehouse(count);
    uint64_t result = 0;
    const int rounds = 2900;
    for (int round = 0; round < rounds; round++) result += warehouse.inspect(random_below(count), 9000);
    return result;
}

int main(int argc, char **argv) {
    print_result(wants_fix(argc, argv) ? audit<Label>(5000) : audit<Bay>(5000));
}
