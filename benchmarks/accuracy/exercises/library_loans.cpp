/* cause: sparse-access. Overdue loans are counted from 4 bytes of each 128-byte record, over 64 MB; fixed, the due
 * dates have an array of their own. */
#include "../support.h"

constexpr size_t LOANS = 1 << 19;
constexpr int ROUNDS = 350;

struct Loan {
    char title[72], borrower[44];
    uint32_t due_day, branch, renewals;
};

template <class Record> NOINLINE static uint64_t count_overdue(const Record *loans, uint32_t today) {
    uint64_t overdue = 0;
    for (size_t i = 0; i < LOANS; i++) overdue += loans[i].due_day < today; /* HERE */
    return overdue;
}

struct DueDate {
    uint32_t due_day;
};

template <class Record> static uint64_t daily_reports() {
    auto *loans = static_cast<Record *>(allocate_pages(LOANS * sizeof(Record), MADV_HUGEPAGE));
    for (size_t i = 0; i < LOANS; i++) loans[i].due_day = random_below(365);
    uint64_t notices = 0;
    for (int day = 0; day < ROUNDS; day++) notices += count_overdue(loans, day);
    return notices;
}

int main(int argc, char **argv) {
    print_result(wants_fix(argc, argv) ? daily_reports<DueDate>() : daily_reports<Loan>());
}
