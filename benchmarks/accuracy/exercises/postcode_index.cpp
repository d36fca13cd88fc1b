/* cause: branch-mispredict. Every comparison of the binary search is a coin toss; the fix halves the range with
 * arithmetic. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <algorithm>
#include <vector>

template <class Key> class Index {
  public:
    explicit Index(std::vector<Key> keys) : keys_(std::move(keys)) {
        std::sort(keys_.begin(), keys_.end());
    }
    size_t rank(Key key) const {
        return std::lower_bound(keys_.begin(), keys_.end(), key) - keys_.begin(); /* HERE */
    }
    size_t rank_by_halving(Key key) const {
        size_t first = 0;
        for (size_t length = keys_.size(); length > 1; length -= length / 2)
            first += -size_t(keys_[first + length / 2 - 1] < key) & length / 2;
        return first + (keys_[first] < key);
    }

  private:
    std::vector<Key> keys_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<uint32_t> postcodes(3000);
    for (auto &code : postcodes) code = random_below(1000000);
    const Index<uint32_t> index(postcodes);
    uint64_t total = 0;
    for (int letter = 0; letter < 14000000; letter++) {
        const uint32_t code = random_below(1000000);
        total += fixed ? index.rank_by_halving(code) : index.rank(code); /* HERE */
    }
    print_result(total);
}
