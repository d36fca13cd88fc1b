/* cause: divider. A range test takes a square root and divides by the beacon's reach; the loop is also scalar, which
 * costs less. Fixed, it compares squares and stays scalar. */
/* flags: -O2 -g -fno-math-errno -fno-tree-vectorize */
#include "../support.h"
#include <math.h>

enum { SHIPS = 1500, ROUNDS = 140000 };

struct place {
    double east, north;
};

NOINLINE static int in_range(const struct place *ships, struct place beacon, double reach) {
    int count = 0;
    for (int i = 0; i < SHIPS; i++) {
        const double east = ships[i].east - beacon.east, north = ships[i].north - beacon.north;
        count += sqrt(east * east + north * north) / reach < 1; /* HERE */
    }
    return count;
}

NOINLINE static int in_range_squared(const struct place *ships, struct place beacon, double reach) {
    int count = 0;
    for (int i = 0; i < SHIPS; i++) {
        const double east = ships[i].east - beacon.east, north = ships[i].north - beacon.north;
        count += east * east + north * north < reach * reach;
    }
    return count;
}

int main(int argc, char **argv) {
    static struct place ships[SHIPS];
    for (int i = 0; i < SHIPS; i++) {
        ships[i].east = random_below(900);
        ships[i].north = random_below(900);
    }
    uint64_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const struct place beacon = {round % 887, round % 613};
        total += (wants_fix(argc, argv) ? in_range_squared : in_range)(ships, beacon, 200.5 + round % 50);
    }
    print_result(total);
}
