/* cause: memory-latency. Each order waits for its slot in a large hash table, and pricing takes too long for the next
 * look-up to overlap; fixed, the slot of a later order is prefetched. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

struct Item {
    uint64_t code;
    uint32_t price, sold;
};

class Catalogue {
  public:
    explicit Catalogue(size_t slots)
        : mask_(slots - 1), items_(static_cast<Item *>(allocate_pages(slots * sizeof(Item), MADV_HUGEPAGE))) {}

    Item &operator[](uint64_t code) {
        size_t slot = scramble(code) & mask_;
        while (items_[slot].code != code && items_[slot].code != 0) slot = (slot + 1) & mask_; /* HERE */
        return items_[slot];
    }

    void expect(uint64_t code) const {
        __builtin_prefetch(&items_[scramble(code) & mask_]);
    }

  private:
    size_t mask_;
    Item *items_;
};

static uint64_t with_levies(uint64_t price, const std::vector<uint32_t> &levies) {
    uint64_t total = price;
    for (uint32_t levy : levies) total += std::min<uint64_t>(price * levy >> 10, 4000 + (total >> 4));
    return total;
}

NOINLINE static uint64_t sell(Catalogue &catalogue, const std::vector<uint64_t> &orders,
                              const std::vector<uint32_t> &levies, bool ahead) {
    uint64_t takings = 0;
    for (size_t i = 0; i < orders.size(); i++) {
        if (ahead && i + 12 < orders.size()) catalogue.expect(orders[i + 12]);
        Item &item = catalogue[orders[i]]; /* HERE */
        item.sold++;
        takings += with_levies(item.price, levies);
    }
    return takings;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const uint64_t products = 1500000;
    Catalogue catalogue(1 << 23);
    for (uint64_t code = 1; code <= products; code++) {
        catalogue.expect(code + 16);
        catalogue[code] = {code, uint32_t(100 + random_below(9000)), 0};
    }
    std::vector<uint32_t> levies(configured(14));
    for (uint32_t &levy : levies) levy = random_below(90);
    std::vector<uint64_t> orders(10000);
    uint64_t takings = 0;
    const int rounds = 620;
    for (int round = 0; round < rounds; round++) {
        for (uint64_t &code : orders) code = 1 + random_below(products);
        takings += sell(catalogue, orders, levies, fixed);
    }
    print_result(takings);
}
