/* cause: memory-latency. Each search walks down a tree far larger than the caches, one node after another; fixed,
 * sixteen searches descend together. */
#include "../support.h"

#include <algorithm>
#include <array>
#include <vector>

struct Plot {
    uint64_t number;
    const Plot *child[2];
    uint64_t area;
    char owner[32];
};

class Registry {
  public:
    static constexpr int depth = 21;
    static constexpr size_t slots = size_t{1} << depth;

    Registry()
        : pool_(static_cast<Plot *>(allocate_pages(slots * sizeof(Plot), MADV_HUGEPAGE))), root_(build(1, slots)) {}

    NOINLINE uint64_t total_area(const std::vector<uint64_t> &numbers) const {
        uint64_t total = 0;
        for (uint64_t number : numbers) {
            const Plot *plot = root_;
            for (int level = 1; level < depth; level++) plot = plot->child[number > plot->number]; /* HERE */
            total += plot->area;                                                                   /* HERE */
        }
        return total;
    }

    NOINLINE uint64_t total_area_in_groups(const std::vector<uint64_t> &numbers) const {
        uint64_t total = 0;
        std::array<const Plot *, 16> plots;
        for (size_t first = 0; first < numbers.size(); first += plots.size()) {
            plots.fill(root_);
            for (int level = 1; level < depth; level++)
                for (size_t i = 0; i < plots.size(); i++) {
                    plots[i] = plots[i]->child[numbers[first + i] > plots[i]->number];
                    __builtin_prefetch(plots[i]);
                }
            for (const Plot *plot : plots) total += plot->area;
        }
        return total;
    }

  private:
    const Plot *build(uint64_t low, uint64_t high) {
        if (low >= high) return nullptr;
        const uint64_t middle = (low + high) / 2;
        Plot &plot = pool_[used_++];
        plot.number = middle;
        plot.area = 200 + middle % 977;
        plot.child[0] = build(low, middle);
        plot.child[1] = build(middle + 1, high);
        return &plot;
    }

    size_t used_ = 0;
    Plot *pool_;
    const Plot *root_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const Registry registry;
    std::vector<uint64_t> numbers(4096);
    uint64_t total = 0;
    const int rounds = 620;
    for (int round = 0; round < rounds; round++) {
        std::generate(numbers.begin(), numbers.end(), [] { return random_below(Registry::slots); });
        total += fixed ? registry.total_area_in_groups(numbers) : registry.total_area(numbers);
    }
    print_result(total);
}
