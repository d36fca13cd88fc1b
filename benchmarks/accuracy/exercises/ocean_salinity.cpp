/* cause: memory-bandwidth. Each hour makes two passes over fields far larger than the caches; fixed, one small patch at
 * a time goes through four hours. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

class Ocean {
  public:
    explicit Ocean(size_t cells) : salt_(cells, 35.f), inflow_(cells), change_(cells) {
        for (size_t i = 0; i < cells; i++) inflow_[i] = float(int(i & 63) - 30);
    }

    void advance(size_t patch, int hours) {
        for (size_t first = 0; first < salt_.size(); first += patch) {
            const size_t last = std::min(first + patch, salt_.size());
            for (int hour = 0; hour < hours; hour++) {
                evaporate(first, last, hour ? 0.25f : 0.5f);
                apply(first, last);
            }
        }
    }

    uint64_t sample() const {
        double total = 0;
        for (size_t i = 0; i < salt_.size(); i += 1001) total += salt_[i];
        return uint64_t(total);
    }

  private:
    NOINLINE void evaporate(size_t first, size_t last, float rate) {
        for (size_t i = first; i < last; i++)
            change_[i] = rate * inflow_[i] + (salt_[i] < 30.f ? 2.f : -1.f); /* HERE */
    }

    NOINLINE void apply(size_t first, size_t last) {
        for (size_t i = first; i < last; i++) salt_[i] = std::clamp(salt_[i] + change_[i], 0.f, 60.f); /* HERE */
    }

    std::vector<float> salt_, inflow_, change_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t cells = 9000000;
    Ocean ocean(cells);
    const int rounds = 34;
    for (int round = 0; round < rounds; round++) ocean.advance(fixed ? 2000 : cells, 4);
    print_result(ocean.sample());
}
