/* cause: cache-conflict. A square of 512 by 512 ints is transposed in place, and each column falls in two L1 sets;
 * fixed, the rows are a line longer. */
#include "../support.h"

#include <utility>
#include <vector>

int main(int argc, char **argv) {
    const size_t towns = 512;
    const size_t pitch = wants_fix(argc, argv) ? towns + 16 : towns;
    std::vector<int> miles(towns * pitch);
    for (size_t from = 0; from < towns; from++)
        for (size_t to = 0; to < towns; to++) miles[from * pitch + to] = static_cast<int>(random_below(900));

    uint64_t total = 0;
    for (size_t trial = 0; trial < 13; trial++) {
        for (int repeat = 0; repeat < 101; repeat++) {
            for (size_t from = 1; from < towns; from++)
                for (size_t to = 0; to < from; to++)
                    std::swap(miles[from * pitch + to], miles[to * pitch + from]); /* HERE */
            touch(miles.data());
        }
        total += miles[trial * pitch + 100];
    }
    print_result(total);
}
