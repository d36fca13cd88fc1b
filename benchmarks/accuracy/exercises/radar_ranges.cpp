/* cause: divider. A square root and a division are taken only to compare a distance; the fix compares the squares. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <cmath>
#include <vector>

struct Fleet {
    std::vector<double> east, north, antenna;
    size_t size() const {
        return east.size();
    }
    double squared_distance(size_t i, double x, double y) const {
        return (east[i] - x) * (east[i] - x) + (north[i] - y) * (north[i] - y);
    }
};

NOINLINE static size_t in_range(const Fleet &fleet, double x, double y, double floor) {
    size_t heard = 0;
    for (size_t i = 0; i < fleet.size(); i++) {
        const double signal = fleet.antenna[i] / std::sqrt(fleet.squared_distance(i, x, y)); /* HERE */
        heard += signal > floor;
    }
    return heard;
}

NOINLINE static size_t in_range_squared(const Fleet &fleet, double x, double y, double floor) {
    size_t heard = 0;
    for (size_t i = 0; i < fleet.size(); i++)
        heard += fleet.antenna[i] * fleet.antenna[i] > floor * floor * fleet.squared_distance(i, x, y);
    return heard;
}

int main(int argc, char **argv) {
    const auto count = wants_fix(argc, argv) ? in_range_squared : in_range;
    Fleet fleet;
    for (int i = 0; i < 1024; i++) {
        fleet.east.push_back(random_below(1000));
        fleet.north.push_back(random_below(1000));
        fleet.antenna.push_back(100 + random_below(200));
    }
    uint64_t total = 0;
    for (int site = 0; site < 1500000; site++) total += count(fleet, site % 1000 + 0.5, int(site / 1000) + 0.5, 0.5);
    print_result(total);
}
