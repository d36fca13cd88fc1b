/* cause: call-overhead. Every reading goes through a std::function for two operations; fixed, the lambda is a template
 * argument. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <functional>
#include <vector>

struct Firing {
    std::vector<int> raw, degrees;
    int offset = 0;
};

template <class Convert> NOINLINE static void calibrate(Firing &firing, const Convert &convert) {
    for (size_t i = 0; i < firing.raw.size(); i++) firing.degrees[i] = convert(firing.raw[i]); /* HERE */
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Firing> firings(6);
    for (Firing &firing : firings) {
        firing.raw.resize(3000);
        firing.degrees.resize(firing.raw.size());
        firing.offset = int(random_below(40));
        for (int &reading : firing.raw) reading = int(random_below(1400));
    }
    uint64_t total = 0;
    for (int drift = 0; drift < 26000; drift++) {
        for (Firing &firing : firings) {
            const int offset = firing.offset + drift % 16;
            const auto convert = [offset](int reading) { return std::min(reading + offset, 1300); }; /* HERE */
            if (fixed)
                calibrate(firing, convert);
            else
                calibrate(firing, std::function<int(int)>(convert));
            total += firing.degrees[drift % firing.degrees.size()];
        }
    }
    print_result(total);
}
