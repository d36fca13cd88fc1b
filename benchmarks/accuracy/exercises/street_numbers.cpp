/* cause: memory-latency branch-mispredict. Random keys are looked up by halving a 96 MB array; fixed, the keys come in
 * order, so each search follows much of the path of the last. */
#include "../support.h"

#include <vector>

int main(int argc, char **argv) {
    const size_t houses = 24000000, letters = 800000;
    std::vector<uint32_t> numbers(houses);
    for (size_t i = 0; i < houses; i++) numbers[i] = i * 3;
    std::vector<uint32_t> keys(letters);
    for (size_t i = 0; i < letters; i++) keys[i] = i * 90 + random_below(90);
    if (!wants_fix(argc, argv))
        for (size_t i = letters - 1; i > 0; i--) std::swap(keys[i], keys[random_below(i + 1)]);

    uint64_t total = 0;
    for (int repeat = 0; repeat < 2; repeat++) {
        for (uint32_t key : keys) {
            size_t low = 0, high = houses;
            while (low < high) {
                const size_t middle = (low + high) / 2;
                if (numbers[middle] < key) /* HERE */
                    low = middle + 1;
                else
                    high = middle; /* HERE */
            }
            total += low;
        }
        touch(numbers.data());
    }
    print_result(total);
}
