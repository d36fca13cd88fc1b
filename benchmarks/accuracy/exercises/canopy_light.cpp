/* cause: branch-mispredict not-vectorised. Each ray skips the leaves behind it, a random half, and stops once it is
 * dark; fixed, every leaf is tested without a branch. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

struct Ray {
    float x, y, z;
};

struct Canopy {
    std::vector<float> x, y, z;
    std::vector<float> clearance; /* distance squared, less radius squared */
};

NOINLINE static int layers_hit(const Canopy &leaves, const Ray &ray, int dark) {
    const float length = ray.x * ray.x + ray.y * ray.y + ray.z * ray.z;
    int layers = 0;
    for (size_t i = 0; i < leaves.x.size(); i++) {
        const float along = ray.x * leaves.x[i] + ray.y * leaves.y[i] + ray.z * leaves.z[i]; /* HERE */
        if (along <= 0) continue;                                                            /* HERE */
        if (along * along < length * leaves.clearance[i]) continue;                          /* HERE */
        if (++layers == dark) break;
    }
    return layers;
}

NOINLINE static int layers_counted(const Canopy &leaves, const Ray &ray, int dark) {
    const float length = ray.x * ray.x + ray.y * ray.y + ray.z * ray.z;
    int layers = 0;
    for (size_t i = 0; i < leaves.x.size(); i++) {
        const float along = ray.x * leaves.x[i] + ray.y * leaves.y[i] + ray.z * leaves.z[i];
        layers += int(along > 0) & int(along * along >= length * leaves.clearance[i]);
    }
    return std::min(layers, dark);
}

/* Small whole numbers, so that no product is rounded. */
static float coordinate(int reach) {
    return float(int(random_below(2 * reach + 1)) - reach);
}

int main(int argc, char **argv) {
    const auto trace = wants_fix(argc, argv) ? layers_counted : layers_hit;
    Canopy leaves;
    for (int i = 0; i < 1500; i++) {
        const float x = coordinate(60), y = coordinate(60), z = coordinate(60);
        leaves.x.push_back(x);
        leaves.y.push_back(y);
        leaves.z.push_back(z);
        leaves.clearance.push_back(x * x + y * y + z * z - 9);
    }
    uint64_t shade = 0;
    for (int i = 0; i < 80000; i++) shade += trace(leaves, {coordinate(15), coordinate(15), coordinate(15)}, 6);
    print_result(shade);
}
