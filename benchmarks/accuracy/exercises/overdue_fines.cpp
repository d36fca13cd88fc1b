/* cause: memory-latency. Sorting a long std::list leaves its nodes scattered, and each step waits for a miss; the
 * fix copies the sorted list so that its nodes lie in order. */
#include "../support.h"
#include <list>

class Loan {
  public:
    Loan(uint32_t due, uint32_t fee) : due_(due), fee_(fee) {}
    uint32_t fine(uint32_t today) const {
        return (today - due_) / 64 * fee_;
    }
    bool operator<(const Loan &other) const {
        return due_ < other.due_;
    }

  private:
    uint32_t due_, fee_;
    char title_[88] = {};
};

NOINLINE static uint64_t fines(const std::list<Loan> &loans, uint32_t today) {
    uint64_t sum = 0;
    for (const Loan &loan : loans) sum += loan.fine(today); /* HERE */
    return sum;
}

int main(int argc, char **argv) {
    std::list<Loan> loans;
    for (int i = 0; i < 60000; i++) {
        const uint32_t due = random_below(1000000);
        loans.emplace_back(due, 1 + due % 5);
    }
    loans.sort();
    if (wants_fix(argc, argv)) loans = std::list<Loan>(loans);
    uint64_t total = 0;
    for (uint32_t day = 0; day < 220; day++) total += fines(loans, 1000000 + day);
    print_result(total);
}
