/* cause: frontend. Each claim runs through 1536 generated rules, whose code overflows the instruction caches; the
 * fix runs each rule over all the claims while it is hot. */
#include "../support.h"
#include <utility>
#include <vector>

struct Claim {
    uint64_t goods, freight, duty, rebate;
};

template <uint64_t Id> NOINLINE void rule(Claim &claim) {
    Claim c = claim;
#pragma GCC unroll 6
    for (uint64_t clause = 1; clause <= 6; clause++) {
        const uint64_t key = (Id * 6 + clause) * 0x9e3779b97f4a7c15;
        c.goods = (c.goods ^ key) + key * 3;         /* HERE */
        c.freight = (c.freight + key * 5) ^ key * 7; /* HERE */
        c.duty = (c.duty ^ key * 11) - key * 13;     /* HERE */
        c.rebate = (c.rebate - key * 17) ^ key * 19; /* HERE */
    }
    claim = c;
}

template <size_t... Ids> void assess(Claim &claim, std::index_sequence<Ids...>) {
    [[maybe_unused]] const int in_order[] = {(rule<Ids>(claim), 0)...}; /* HERE */
}

NOINLINE static void apply_to_all(void (*apply)(Claim &), std::vector<Claim> &claims) {
    for (Claim &claim : claims) apply(claim);
}

template <size_t... Ids> void assess_by_rule(std::vector<Claim> &claims, std::index_sequence<Ids...>) {
    for (auto apply : {rule<Ids>...}) apply_to_all(apply, claims);
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const auto rules = std::make_index_sequence<1536>();
    std::vector<Claim> claims(500);
    for (Claim &claim : claims) claim = {random_below(9000), random_below(500), 0, 0};
    for (int day = 0; day < 45; day++) {
        if (fixed)
            assess_by_rule(claims, rules);
        else
            for (Claim &claim : claims) assess(claim, rules);
    }
    uint64_t total = 0;
    for (const Claim &claim : claims) total += claim.goods + claim.freight + claim.duty + claim.rebate;
    print_result(total);
}
