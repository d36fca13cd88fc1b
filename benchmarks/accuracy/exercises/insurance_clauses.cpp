/* cause: frontend. Every policy runs through hundreds of generated clauses, more code than the instruction caches hold;
 * fixed, each clause handles all the policies before the next one runs. */
/* flags: -O1 -g */
#include "../support.h"

#include <array>
#include <utility>
#include <vector>

struct Policy {
    uint64_t risk, cover, premium, reserve;
};

constexpr uint64_t factor(uint64_t clause, uint64_t term) {
    return (clause * 64 + term + 1) * 0x9e3779b97f4a7c15;
}

#define TERM(k)                             \
    risk += factor(n, k) ^ cover;           \
    premium ^= factor(n, k + 16) + reserve; \
    cover += factor(n, k + 32);             \
    reserve ^= factor(n, k + 48)

template <uint64_t n> static void clause(Policy &policy) {                                                 /* HERE */
    uint64_t risk = policy.risk, cover = policy.cover, premium = policy.premium, reserve = policy.reserve; /* HERE */
    TERM(0);                                                                                               /* HERE */
    TERM(1);                                                                                               /* HERE */
    TERM(2);                                                                                               /* HERE */
    TERM(3);                                                                                               /* HERE */
    TERM(4);                                                                                               /* HERE */
    TERM(5);                                                                                               /* HERE */
    TERM(6);                                                                                               /* HERE */
    TERM(7);                                                                                               /* HERE */
    policy = {cover, risk, reserve, premium};                                                              /* HERE */
}

using Clause = void (*)(Policy &);

template <size_t... n> static std::vector<Clause> all_clauses(std::index_sequence<n...>) {
    return {clause<n>...};
}

NOINLINE static void rate_by_policy(std::vector<Policy> &policies, const std::vector<Clause> &clauses) {
    for (Policy &policy : policies)
        for (Clause apply : clauses) apply(policy); /* HERE */
}

NOINLINE static void rate_by_clause(std::vector<Policy> &policies, const std::vector<Clause> &clauses) {
    for (Clause apply : clauses)
        for (Policy &policy : policies) apply(policy);
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const std::vector<Clause> clauses = all_clauses(std::make_index_sequence<500>());
    std::vector<Policy> policies(400);
    for (Policy &policy : policies) policy = {random_below(100), random_below(90000), random_below(800), 0};
    const int rounds = 200;
    for (int round = 0; round < rounds; round++) (fixed ? rate_by_clause : rate_by_policy)(policies, clauses);
    uint64_t result = 0;
    for (const Policy &policy : policies) result += policy.premium ^ policy.risk;
    print_result(result);
}
