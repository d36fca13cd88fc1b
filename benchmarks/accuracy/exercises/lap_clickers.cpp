/* cause: dependency-chain. Both increments go to one counter in memory, so each waits for the last; fixed, they go to
 * two counters. */
#include "../support.h"

#include <vector>

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<uint16_t> counters(2);
    volatile uint16_t *laps = counters.data();
    const int steps = 1000003;

    for (int race = 0; race < 170; race++) {
        if (fixed) {
            for (int i = 0; i < steps; i++) {
                laps[0]++;
                laps[1]++;
            }
        } else {
            for (int i = 0; i < steps; i++) {
                laps[0]++; /* HERE */
                laps[0]++; /* HERE */
            }
        }
    }
    print_result(static_cast<uint16_t>(laps[0] + laps[1]));
}
