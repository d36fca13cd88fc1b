/* cause: none. Two threads filter and sum columns that fit in their caches, and take a mutex only once a season. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <mutex>
#include <thread>
#include <vector>

struct Estate {
    std::vector<int32_t> sugar, weight;

    explicit Estate(size_t vines) : sugar(vines), weight(vines) {
        for (int32_t &value : sugar) value = random_below(300);
        for (int32_t &value : weight) value = random_below(5000);
    }

    NOINLINE int32_t ripe_weight(int32_t low, int32_t high) const {
        int32_t sum = 0;
        for (size_t i = 0; i < sugar.size(); i++) sum += weight[i] & -((sugar[i] >= low) & (sugar[i] < high));
        return sum;
    }
};

int main() {
    const Estate north(3072), south(3072);
    std::mutex mutex;
    uint64_t total = 0;
    const auto assess = [&](const Estate &estate) {
        const int rounds = 300;
        for (int round = 0; round < rounds; round++) {
            uint64_t season = 0;
            for (int32_t low = 0; low < 100; low++)
                for (int32_t high = 200; high < 300; high++) season += estate.ripe_weight(low + round % 9, high);
            const std::lock_guard<std::mutex> guard(mutex);
            total += season;
        }
    };
    std::thread helper(assess, std::cref(south));
    assess(north);
    helper.join();
    print_result(total);
}
