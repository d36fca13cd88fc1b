/* cause: branch-mispredict. Four kinds of contract come in random order, so the target of the virtual call is a
 * surprise; fixed, they are grouped by kind. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <memory>
#include <vector>

struct Week {
    uint32_t hours, sales;
};

struct Contract {
    explicit Contract(uint32_t rate) : rate(rate) {}
    virtual ~Contract() = default;
    virtual uint32_t pay(const Week &week) const = 0;
    uint32_t rate;
};

struct Salaried : Contract {
    using Contract::Contract;
    uint32_t pay(const Week &) const override {
        return rate * 38; /* HERE */
    }
};

struct Hourly : Contract {
    using Contract::Contract;
    uint32_t pay(const Week &week) const override {
        return rate * (week.hours + std::max(week.hours, 40u) - 40); /* HERE */
    }
};

struct Commission : Contract {
    using Contract::Contract;
    uint32_t pay(const Week &week) const override {
        return rate * 20 + week.sales / 16; /* HERE */
    }
};

struct Apprentice : Contract {
    using Contract::Contract;
    uint32_t pay(const Week &week) const override {
        return std::min(rate, 15u) * week.hours; /* HERE */
    }
};

static std::unique_ptr<Contract> hire(uint32_t kind, uint32_t rate) {
    switch (kind) {
    case 0: return std::make_unique<Salaried>(rate);
    case 1: return std::make_unique<Hourly>(rate);
    case 2: return std::make_unique<Commission>(rate);
    default: return std::make_unique<Apprentice>(rate);
    }
}

NOINLINE static uint64_t wage_bill(const std::vector<std::unique_ptr<Contract>> &staff, const Week &week) {
    uint64_t total = 0;
    for (const auto &contract : staff) total += contract->pay(week); /* HERE */
    return total;
}

int main(int argc, char **argv) {
    std::vector<std::pair<uint32_t, uint32_t>> terms(40000);
    for (auto &[kind, rate] : terms) kind = random_below(4), rate = 10 + random_below(50);
    if (wants_fix(argc, argv)) std::sort(terms.begin(), terms.end());
    std::vector<std::unique_ptr<Contract>> staff;
    staff.reserve(terms.size());
    for (auto [kind, rate] : terms) staff.push_back(hire(kind, rate));
    uint64_t total = 0;
    const uint32_t rounds = 2400;
    for (uint32_t round = 0; round != rounds; round++) total += wage_bill(staff, {30 + round % 20, round * 3});
    print_result(total);
}
