/* cause: frontend. Every shipment passes through 1024 generated clauses, far more code than the instruction caches
 * hold; fixed, each clause is applied to a batch of shipments before the next. */
/* flags: -O2 -g -fno-tree-vectorize */
#include "../support.h"
#include <array>
#include <utility>

constexpr size_t CLAUSES = 1024, SHIPMENTS = 128;
constexpr int ROUNDS = 520;

struct Shipment {
    uint64_t value, weight, origin, duty;
};

template <uint64_t N> NOINLINE static void clause(Shipment &s) { /* HERE */
    constexpr uint64_t code = (N + 1) * 0x9e3779b97f4a7c15;
    const uint64_t by_value = (s.value ^ code) + (s.weight & code * 3);        /* HERE */
    const uint64_t by_weight = (s.weight | code * 5) - (s.origin ^ code * 7);  /* HERE */
    const uint64_t by_origin = (s.origin & code * 11) ^ (s.value | code * 13); /* HERE */
    s.duty += (by_value ^ by_weight) + by_origin;                              /* HERE */
}

template <size_t... N> static constexpr auto schedule(std::index_sequence<N...>) {
    return std::array<void (*)(Shipment &), CLAUSES>{clause<N>...};
}

static constexpr auto clauses = schedule(std::make_index_sequence<CLAUSES>());

NOINLINE static void assess_by_shipment(Shipment *shipments) {
    for (size_t i = 0; i < SHIPMENTS; i++)
        for (auto apply : clauses) apply(shipments[i]); /* HERE */
}

NOINLINE static void assess_by_clause(Shipment *shipments) {
    for (auto apply : clauses)
        for (size_t i = 0; i < SHIPMENTS; i++) apply(shipments[i]);
}

int main(int argc, char **argv) {
    static Shipment shipments[SHIPMENTS];
    for (auto &s : shipments) s = {random_below(90000), random_below(2000), random_below(200), 0};
    for (int round = 0; round < ROUNDS; round++)
        (wants_fix(argc, argv) ? assess_by_clause : assess_by_shipment)(shipments);
    uint64_t total = 0;
    for (const auto &s : shipments) total += s.duty;
    print_result(total);
}
