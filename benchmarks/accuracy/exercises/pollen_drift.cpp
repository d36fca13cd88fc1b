/* cause: none. A particle step over small separate arrays, with no division and no branch, in whole vectors. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

class Cloud {
  public:
    Cloud() {
        for (Field *field : {&x_, &y_, &vx_, &vy_})
            std::generate(field->begin(), field->end(), [] { return random_below(2000) / 100.f - 10; });
    }

    NOINLINE void step(float wind, float dt) {
        for (size_t i = 0; i < grains; i++) {
            const float x = x_[i], y = y_[i];
            const float swirl = std::max(2.f - 0.01f * (x * x + y * y), 0.f);
            const float slip_x = wind - swirl * y - vx_[i], slip_y = swirl * x - vy_[i];
            vx_[i] += dt * slip_x * (0.5f + 0.1f * std::fabs(slip_x));
            vy_[i] += dt * slip_y * (0.5f + 0.1f * std::fabs(slip_y));
            x_[i] = std::min(std::max(x + dt * vx_[i], -12.f), 12.f);
            y_[i] = std::min(std::max(y + dt * vy_[i], -12.f), 12.f);
        }
    }

    uint64_t eastern() const {
        return std::count_if(x_.begin(), x_.end(), [](float x) { return x > 0; });
    }

  private:
    static constexpr size_t grains = 1200;
    using Field = std::array<float, grains>;
    alignas(64) Field x_, y_, vx_, vy_;
};

int main() {
    const auto cloud = std::make_unique<Cloud>();
    uint64_t result = 0;
    const int rounds = 1500;
    for (int round = 0; round < rounds; round++) {
        const float wind = random_below(60) / 10.f - 3;
        for (int tick = 0; tick < 1000; tick++) cloud->step(wind, 0.01f);
        result += cloud->eastern();
    }
    print_result(result);
}
