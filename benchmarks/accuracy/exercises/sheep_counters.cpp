/* cause: none. Two threads read one array and add to atomics that are next to each other, but only once in a long
 * while. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <atomic>
#include <thread>
#include <vector>

int main() {
    std::vector<int32_t> weights(6000);
    for (int32_t &weight : weights) weight = int32_t(30 + random_below(70));
    std::atomic<uint64_t> counted[2] = {};

    const auto count = [&](int shepherd) {
        for (int day = 0; day < 1500; day++) {
            uint64_t today = 0;
            for (int gate = 0; gate < 1000; gate++) {
                const int32_t least = 40 + gate % 30 + shepherd;
                uint32_t wool = 0;
                for (int32_t weight : weights) wool += weight > least ? (weight * 3) >> 2 : 0;
                today += wool;
                touch(weights.data());
            }
            counted[shepherd] += today;
        }
    };
    std::thread helper(count, 1);
    count(0);
    helper.join();
    print_result(counted[0] + counted[1]);
}
