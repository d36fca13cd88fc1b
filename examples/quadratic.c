/* cause: quadratic. Each visitor is compared with all those seen before. The fix keeps them in a hash table. The
   healthy form has nested loops too, but each reading is compared with the same 40 limits. */
#include "example.h"

enum { VISITS = 70000, SLOTS = 1 << 18, LIMITS = 40, READINGS = 20000000 };

static uint64_t seen[SLOTS];

SEPARATE static uint64_t count_by_searching(void) {
    size_t count = 0;
    for (uint64_t visit = 1; visit <= VISITS; visit++) {
        const uint64_t visitor = scramble(visit - (visit % 8 == 0));
        bool known = false;
        for (size_t i = 0; i < count && !known; i++) /* HERE */
            known = seen[i] == visitor;              /* HERE */
        if (!known) seen[count++] = visitor;
    }
    return count;
}

SEPARATE static uint64_t count_by_hashing(void) {
    size_t count = 0;
    for (uint64_t visit = 1; visit <= VISITS; visit++) {
        const uint64_t visitor = scramble(visit - (visit % 8 == 0));
        size_t slot = visitor % SLOTS;
        while (seen[slot] && seen[slot] != visitor) slot = (slot + 1) % SLOTS;
        count += !seen[slot];
        seen[slot] = visitor;
    }
    return count;
}

SEPARATE static uint64_t count_limits_passed(void) {
    uint64_t limits[LIMITS], passed = 0;
    for (int i = 0; i < LIMITS; i++) limits[i] = scramble(i);
    for (uint64_t n = 0; n < READINGS; n++) {
        const uint64_t reading = scramble(n);
        for (int i = 0; i < LIMITS; i++) passed += reading > limits[i];
    }
    return passed;
}

int main(int argc, char **argv) {
    const Form form = form_of(argc, argv);
    return print_result(form == SLOW    ? count_by_searching()
                        : form == FIXED ? count_by_hashing()
                                        : count_limits_passed());
}
