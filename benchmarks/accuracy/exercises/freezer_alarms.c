/* cause: none. A branch depends on a floating-point compare, but it almost always goes the same way. */
#include "../support.h"

enum { FREEZERS = 2000, ROUNDS = 1000000 };

struct freezer {
    float reading, limit;
};

NOINLINE static size_t too_warm(const struct freezer *freezers, float offset, uint16_t *alarms) {
    size_t count = 0;
#pragma GCC unroll 4
    for (int i = 0; i < FREEZERS; i++)
        if (__builtin_expect(freezers[i].reading + offset > freezers[i].limit, 0)) alarms[count++] = i;
    return count;
}

int main(void) {
    static struct freezer freezers[FREEZERS];
    static uint16_t alarms[FREEZERS];
    for (int i = 0; i < FREEZERS; i++) {
        freezers[i].reading = -24 + random_below(40) * 0.1f;
        freezers[i].limit = -16.0f + random_below(3);
    }
    freezers[FREEZERS - 1].reading = 4;
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const size_t count = too_warm(freezers, round % 8 * 0.1f, alarms);
        total += count + alarms[0];
    }
    print_result(total);
}
