/* cause: divider. Each ticket is reduced modulo a number known only at run time; fixed, that power of two becomes a
 * mask. */
#include "../support.h"

#include <vector>

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t seats = configured(64);
    std::vector<uint64_t> tickets(2000);
    for (uint64_t &ticket : tickets) ticket = scramble(random_below(1000000));

    uint64_t total = 0;
    for (int day = 0; day < 150; day++) {
        for (int ride = 0; ride < 1000; ride++) {
            if (fixed) {
                for (uint64_t ticket : tickets) total += ticket & (seats - 1);
            } else {
                for (uint64_t ticket : tickets) total += ticket % seats; /* HERE */
            }
            touch(tickets.data());
        }
    }
    print_result(total);
}
