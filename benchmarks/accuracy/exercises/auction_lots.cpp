/* cause: store-throughput copying. Sorting moves whole lots of 2 KiB, which are in the cache, again and again; fixed,
 * it moves pointers to them. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

struct Lot {
    uint64_t bid;
    uint32_t number;
    char title[116];
    char provenance[1960];
};

static uint64_t bid_for(const Lot &lot, uint64_t round) {
    return scramble(round << 16 | lot.number);
}

NOINLINE static uint32_t rank_lots(std::vector<Lot> &lots, uint64_t round) {
    for (Lot &lot : lots) lot.bid = bid_for(lot, round);
    std::sort(lots.begin(), lots.end(), [](const Lot &a, const Lot &b) { return a.bid > b.bid; }); /* HERE */
    return lots[round % lots.size()].number;
}

NOINLINE static uint32_t rank_pointers(std::vector<Lot *> &lots, uint64_t round) {
    for (Lot *lot : lots) lot->bid = bid_for(*lot, round);
    std::sort(lots.begin(), lots.end(), [](const Lot *a, const Lot *b) { return a->bid > b->bid; });
    return lots[round % lots.size()]->number;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Lot> lots(120);
    std::vector<Lot *> pointers(lots.size());
    for (uint32_t i = 0; i < lots.size(); i++) {
        lots[i].number = i;
        snprintf(lots[i].title, sizeof lots[i].title, "Lot %u", i);
        pointers[i] = &lots[i];
    }
    uint64_t total = 0;
    for (uint64_t round = 0; round < 30000; round++)
        total += fixed ? rank_pointers(pointers, round) : rank_lots(lots, round);
    print_result(total);
}
