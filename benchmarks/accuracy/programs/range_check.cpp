/* cause: none. Floating-point conditions on random readings, which nearly all pass and so are predicted. */
#include "../support.h"

#include <vector>

struct Reading {
    float temperature;
    float pressure;
};

NOINLINE static void find_faults(const std::vector<Reading> &readings, std::vector<const Reading *> &faults) {
    faults.clear();
    for (const Reading &reading : readings)
        if (reading.temperature > 120.0f || reading.pressure < 0.5f) faults.push_back(&reading);
}

int main() {
    std::vector<Reading> readings(3000);
    for (Reading &reading : readings) reading = {20.0f + random_below(90), 1.0f + random_below(8)};
    readings[1234].temperature = 300;
    std::vector<const Reading *> faults;
    uint64_t found = 0;
    for (int scan = 0; scan < 520000; scan++) {
        find_faults(readings, faults);
        found += faults.size();
    }
    print_result(found);
}
