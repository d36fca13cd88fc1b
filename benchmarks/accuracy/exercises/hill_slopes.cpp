/* cause: call-overhead. Each height is fetched through a std::function; the fix takes the callable as a template
 * parameter, so it is inlined. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <functional>
#include <vector>

class Terrain {
  public:
    Terrain(int width, int depth) : width_(width), heights_(width * depth) {
        for (int &height : heights_) height = random_below(900);
    }
    int height(int x, int y) const {
        return heights_[y * width_ + x];
    }
    void raise(int cell) {
        heights_[cell % heights_.size()]++;
    }

  private:
    int width_;
    std::vector<int> heights_;
};

template <class Height> NOINLINE int roughness(const Height &height, int width, int depth) {
    int sum = 0;
    for (int y = 0; y < depth; y++)
        for (int x = 1; x < width; x++) sum += std::abs(height(x, y) - height(x - 1, y)); /* HERE */
    return sum;
}

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    const int width = configured(257), depth = configured(30);
    Terrain terrain(width, depth);
    auto direct = [&terrain](int x, int y) { return terrain.height(x, y); };
    const std::function<int(int, int)> wrapped = direct;
    uint64_t total = 0;
    for (int year = 0; year < 35000; year++) {
        terrain.raise(year * 7);
        total += fixed ? roughness(direct, width, depth) : roughness(wrapped, width, depth);
    }
    print_result(total);
}
