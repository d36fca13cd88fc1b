/* cause: memory-bandwidth. Every query streams the whole gallery from memory; fixed, all queries visit one slice of it
 * while that is in the cache. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <numeric>
#include <vector>

constexpr size_t features = 256;

struct Query {
    std::vector<int16_t> profile;
    int32_t best_score = INT32_MIN;
    size_t best = 0;
};

class Gallery {
  public:
    explicit Gallery(size_t size)
        : size_(size), profiles_(static_cast<int16_t *>(allocate_pages(size * features * 2, MADV_HUGEPAGE))) {
        for (size_t i = 0; i < size; i++) {
            const uint16_t seed = random_below(65536);
            for (uint16_t k = 0; k < features; k++) profiles_[i * features + k] = int16_t(seed * (k * 77 + 1)) >> 8;
        }
    }

    size_t size() const {
        return size_;
    }

    NOINLINE void match(Query &query, size_t first, size_t last) const {
        for (size_t i = first; i < last; i++) {
            const int16_t *profile = profiles_ + i * features;
            const int32_t score = std::inner_product(profile, profile + features, query.profile.begin(), 0); /* HERE */
            if (score > query.best_score) {
                query.best_score = score;
                query.best = i;
            }
        }
    }

  private:
    size_t size_;
    int16_t *profiles_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const Gallery gallery(300000);
    const int rounds = 130;
    std::vector<Query> queries(rounds);
    for (Query &query : queries)
        std::generate_n(std::back_inserter(query.profile), features, [] { return int(random_below(200)) - 100; });
    const size_t slice = fixed ? 40 : gallery.size();
    for (size_t first = 0; first < gallery.size(); first += slice)
        for (Query &query : queries) gallery.match(query, first, first + slice);
    uint64_t result = 0;
    for (const Query &query : queries) result += query.best + query.best_score;
    print_result(result);
}
