/* cause: not-vectorised. A byte store may change the vector's own pointers, so the loop reloads them and stays
 * scalar; the fix copies them to locals. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <numeric>
#include <vector>

class Sprite {
  public:
    explicit Sprite(size_t size) : alpha_(size) {
        for (auto &value : alpha_) value = random_below(256);
    }
    NOINLINE void fade(uint8_t step) {
        for (size_t i = 0; i < alpha_.size(); i++) alpha_[i] = (alpha_[i] ^ step) - 3; /* HERE */
    }
    NOINLINE void fade_local(uint8_t step) {
        uint8_t *alpha = alpha_.data();
        for (size_t i = 0, size = alpha_.size(); i < size; i++) alpha[i] = (alpha[i] ^ step) - 3;
    }
    uint64_t coverage() const {
        return std::accumulate(alpha_.begin(), alpha_.end(), uint64_t{0});
    }

  private:
    std::vector<uint8_t> alpha_;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Sprite> sprites;
    sprites.reserve(6);
    for (int i = 0; i < 6; i++) sprites.emplace_back(64 * 64);
    for (int frame = 0; frame < 70000; frame++)
        for (Sprite &sprite : sprites) fixed ? sprite.fade_local(frame) : sprite.fade(frame);
    uint64_t total = 0;
    for (const Sprite &sprite : sprites) total += sprite.coverage();
    print_result(total);
}
