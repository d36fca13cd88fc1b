/* cause: memory-latency. A std::list that was sorted by relinking is walked in an order unrelated to its addresses;
 * fixed, it is walked as it was allocated. */
#include "../support.h"

#include <algorithm>
#include <list>
#include <vector>

struct Item {
    uint64_t key;
    uint64_t bytes;
    uint64_t expiry;
};

NOINLINE static uint64_t live_bytes(const std::list<Item> &items, uint64_t now) {
    uint64_t total = 0;
    for (const Item &item : items) total += item.expiry > now ? item.bytes : 0; /* HERE */
    return total;
}

int main(int argc, char **argv) {
    const size_t count = 1000000;
    static auto *items = new std::list<Item>; // lives until exit, which is quicker than freeing each node
    std::vector<std::list<Item>::iterator> by_use(count);
    for (size_t key = 0; key < count; key++) by_use[key] = items->insert(items->end(), {key, key % 900, 1000 + key});
    if (!wants_fix(argc, argv))
        for (size_t i = count - 1; i > 0; i--) std::swap(by_use[i], by_use[random_below(i + 1)]);
    for (auto item : by_use) items->splice(items->end(), *items, item);
    uint64_t total = 0;
    for (uint64_t now = 0; now < 7; now++) total += live_bytes(*items, now);
    print_result(total);
}
