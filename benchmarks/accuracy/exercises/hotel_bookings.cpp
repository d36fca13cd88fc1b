/* cause: sparse-access. A grouped sum reads 8 bytes of each 168-byte row; fixed, those fields are kept in a table of
 * their own. */
#include "../support.h"

#include <array>
#include <numeric>
#include <vector>

struct Charge {
    uint32_t nightly_rate;
    uint16_t day;
    uint8_t nights, hotel;
};

struct Booking : Charge {
    char guest[48], address[80], card[32];
};

using Revenue = std::array<uint64_t, 64>;

template <class Row> NOINLINE static Revenue revenue_since(const std::vector<Row> &table, uint16_t day) {
    Revenue revenue{};
    for (const Row &row : table) {
        const uint64_t price = uint64_t(row.nightly_rate) * row.nights; /* HERE */
        revenue[row.hotel] += price * (row.day >= day);                 /* HERE */
    }
    return revenue;
}

static std::vector<Booking> load_bookings(size_t count) {
    std::vector<Booking> table(count);
    for (Booking &row : table) {
        row.nightly_rate = 6000 + random_below(20000);
        row.day = random_below(365);
        row.nights = 1 + random_below(14);
        row.hotel = random_below(64);
    }
    return table;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const std::vector<Booking> bookings = load_bookings(800000);
    std::vector<Charge> charges;
    if (fixed) charges.assign(bookings.begin(), bookings.end());
    uint64_t total = 0;
    const int rounds = 170;
    for (int round = 0; round < rounds; round++) {
        const Revenue revenue = fixed ? revenue_since(charges, round) : revenue_since(bookings, round);
        total = std::accumulate(revenue.begin(), revenue.end(), total);
    }
    print_result(total);
}
