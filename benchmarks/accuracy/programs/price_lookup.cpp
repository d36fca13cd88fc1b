/* cause: memory-latency branch-mispredict. Orders in random order descend a large std::map, missing the cache and
 * guessing each turn; fixed, they arrive in key order. */
#include "../support.h"

#include <map>
#include <vector>

using Catalogue = std::map<uint64_t, uint64_t>;

NOINLINE static uint64_t total_price(const Catalogue &prices, const std::vector<uint32_t> &orders) {
    uint64_t total = 0;
    for (uint32_t product : orders) {
        auto entry = prices.find(product); /* HERE */
        if (entry != prices.end()) total += entry->second;
    }
    return total;
}

int main(int argc, char **argv) {
    const uint32_t products = 1 << 20;
    const uint32_t mask = products - 1;
    const bool fixed = wants_fix(argc, argv);
    static auto *prices = new Catalogue; // lives until exit, which is quicker than freeing each node
    std::vector<uint32_t> orders(products);
    for (uint32_t id = 0; id < products; id++) {
        prices->emplace_hint(prices->end(), id, random_below(10000));
        orders[id] = id;
    }
    for (uint32_t i = mask; i > 0 && !fixed; i--) std::swap(orders[i], orders[random_below(i + 1)]);
    print_result(total_price(*prices, orders));
}
