/* cause: memory-latency. Each patient's visits are linked backwards through a 256 MB journal on huge pages, and are
 * followed one at a time; fixed, sixteen patients are followed together. */
#include "../support.h"

#include <array>
#include <numeric>
#include <vector>

struct Visit {
    uint32_t previous, fee, minutes, doctor;
};

class Journal {
  public:
    Journal(uint32_t patients, uint32_t years) : latest(patients), years(years) {
        visits = static_cast<Visit *>(allocate_pages(sizeof(Visit) * patients * years, MADV_HUGEPAGE));
        std::vector<uint32_t> order(patients);
        std::iota(order.begin(), order.end(), 0);
        for (uint32_t i = patients - 1; i; i--) std::swap(order[i], order[random_below(i + 1)]);
        uint32_t next = 0;
        for (uint32_t year = 0; year < years; year++)
            for (uint32_t patient : order) {
                const uint32_t who = (patient + year * 7919) & (patients - 1);
                visits[next] = {latest[who], 20 + next % 64, 5 + next % 16, next % 32};
                latest[who] = next++;
            }
    }

    template <size_t Group> NOINLINE uint64_t bill(uint32_t first_patient) const {
        std::array<uint32_t, Group> at;
        for (size_t i = 0; i < Group; i++) at[i] = latest[first_patient + i];
        uint64_t owed = 0;
        for (uint32_t year = 0; year < years; year++)
            for (uint32_t &place : at) {
                const Visit &visit = visits[place];
                owed += visit.fee + 2 * visit.minutes; /* HERE */
                place = visit.previous;                /* HERE */
            }
        return owed;
    }

  private:
    std::vector<uint32_t> latest;
    uint32_t years;
    Visit *visits;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const uint32_t patients = 1 << 15;
    const Journal journal(patients, 512);
    uint64_t total = 0;
    const int rounds = 12000;
    for (int round = 0; round < rounds; round += fixed ? 16 : 1)
        total += fixed ? journal.bill<16>(round % patients) : journal.bill<1>(round % patients);
    print_result(total);
}
