/* cause: branch-mispredict. A floating-point test keeps about half of some scattered points; fixed, every index is
 * written and the test only advances the count. */
#include "../support.h"

enum { POINTS = 60000 };

struct point {
    float x, y;
};

static inline float squared_distance(struct point p) {
    return p.x * p.x + p.y * p.y;
}

NOINLINE static size_t cull(const struct point *points, float limit, uint32_t *visible) {
    size_t count = 0;
    for (uint32_t i = 0; i < POINTS; i++)
        if (squared_distance(points[i]) < limit) visible[count++] = i; /* HERE */
    return count;
}

NOINLINE static size_t cull_without_branch(const struct point *points, float limit, uint32_t *visible) {
    size_t count = 0;
    for (uint32_t i = 0; i < POINTS; i++) {
        visible[count] = i;
        count += squared_distance(points[i]) < limit;
    }
    return count;
}

int main(int argc, char **argv) {
    static struct point points[POINTS];
    static uint32_t visible[POINTS];
    for (int i = 0; i < POINTS; i++) {
        points[i].x = random_below(1000);
        points[i].y = random_below(1000);
    }
    const bool fixed = wants_fix(argc, argv);
    uint64_t drawn = 0;
    for (int frame = 0; frame < 3100; frame++) {
        drawn += (fixed ? cull_without_branch : cull)(points, 620000.0f + frame * 8, visible);
        touch(visible);
    }
    print_result(drawn);
}
