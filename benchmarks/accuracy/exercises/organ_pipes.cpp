/* cause: cache-conflict. A step of 512 ints puts 128 counters in two L1 sets; fixed, the step is a line longer. */
#include "../support.h"

#include <vector>

int main(int argc, char **argv) {
    const size_t pipes = 128;
    const size_t step = configured(wants_fix(argc, argv) ? 528 : 512);
    std::vector<unsigned> wear(pipes * step);

    for (unsigned concert = 0; concert < 350; concert++) {
        for (unsigned note = 0; note < 3000; note++) {
            for (size_t i = 0; i < wear.size(); i += step) {
                wear[i] += note; /* HERE */
            }
            touch(wear.data());
        }
    }

    uint64_t total = 0;
    for (size_t pipe = 0; pipe < pipes; pipe++) {
        total += wear[pipe * step];
    }
    print_result(total);
}
