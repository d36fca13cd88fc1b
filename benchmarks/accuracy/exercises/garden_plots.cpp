/* cause: branch-mispredict. Plots of four shapes come in random order, so the virtual call's target cannot be
 * predicted; the fix creates them grouped by shape. */
#include "../support.h"
#include <algorithm>
#include <memory>
#include <vector>

struct Plot {
    explicit Plot(uint32_t size) : size(size) {}
    virtual ~Plot() = default;
    virtual uint32_t area() const = 0;
    uint32_t size;
};
struct Square : Plot {
    using Plot::Plot;
    uint32_t area() const override {
        return size * size;
    }
};
struct Round : Plot {
    using Plot::Plot;
    uint32_t area() const override {
        return size * size * 201 >> 8;
    }
};
struct Corner : Plot {
    using Plot::Plot;
    uint32_t area() const override {
        return size * size / 2;
    }
};
struct Border : Plot {
    using Plot::Plot;
    uint32_t area() const override {
        return size * 3;
    }
};

static std::unique_ptr<Plot> make_plot(int shape, uint32_t size) {
    if (shape == 0) return std::make_unique<Square>(size);
    if (shape == 1) return std::make_unique<Round>(size);
    if (shape == 2) return std::make_unique<Corner>(size);
    return std::make_unique<Border>(size);
}

int main(int argc, char **argv) {
    std::vector<std::pair<int, uint32_t>> plan(100000);
    for (auto &entry : plan) entry = {random_below(4), random_below(100)};
    if (wants_fix(argc, argv)) std::sort(plan.begin(), plan.end());
    std::vector<std::unique_ptr<Plot>> plots;
    plots.reserve(plan.size());
    for (auto [shape, size] : plan) plots.push_back(make_plot(shape, size));
    uint64_t total = 0;
    for (int round = 0; round < 900; round++)
        for (const auto &plot : plots) total += plot->area(); /* HERE */
    print_result(total);
}
