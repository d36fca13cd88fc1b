/* cause: sparse-access. The scan reads 4 bytes of each 128-byte record; the fix keeps the magnitudes in an array of
 * their own. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <algorithm>
#include <vector>

class Star {
  public:
    explicit Star(float magnitude) : magnitude_(magnitude) {}
    float magnitude() const {
        return magnitude_;
    }

  private:
    double position_[3] = {}, velocity_[3] = {};
    float magnitude_;
    char name_[76] = {};
};

template <class Item, class Magnitude>
size_t count_visible(const std::vector<Item> &items, float limit, Magnitude magnitude) {
    size_t visible = 0;
    for (const Item &item : items) visible += magnitude(item) < limit; /* HERE */
    return visible;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const size_t count = 800000;
    std::vector<Star> stars;
    std::vector<float> magnitudes;
    stars.reserve(count);
    for (size_t i = 0; i < count; i++) {
        stars.emplace_back(random_below(2000) * 0.01f);
        if (fixed) magnitudes.push_back(stars.back().magnitude());
    }
    uint64_t total = 0;
    for (int night = 0; night < 150; night++) {
        const float limit = 3 + night % 64 * 0.25f;
        if (fixed)
            total += count_visible(magnitudes, limit, [](float magnitude) { return magnitude; });
        else
            total += count_visible(stars, limit, [](const Star &star) { return star.magnitude(); });
    }
    print_result(total);
}
