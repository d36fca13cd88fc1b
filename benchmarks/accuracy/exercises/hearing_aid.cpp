/* cause: none. Recursive filters, but 64 bands advance together in vectors, so none waits for its own last output. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <array>
#include <cmath>
#include <vector>

template <size_t Bands> class Analyser {
  public:
    Analyser() {
        for (size_t band = 0; band < Bands; band++) {
            const float radius = 0.95f;
            pull[band] = 2 * radius * std::cos(0.04f * (band + 1));
            damping[band] = -radius * radius;
        }
    }

    NOINLINE void listen(const std::vector<float> &sound) {
        for (size_t i = 0; i + 1 < sound.size(); i += 2) {
            const float first = sound[i], second = sound[i + 1];
            for (size_t band = 0; band < Bands; band++) {
                const float a = first + damping[band] * older[band] + pull[band] * newer[band];
                const float b = second + damping[band] * newer[band] + pull[band] * a;
                older[band] = a;
                newer[band] = b;
                power[band] = 0.99f * power[band] + a * a + b * b;
            }
        }
    }

    float loudness(size_t band) const {
        return std::sqrt(power[band % Bands]);
    }

  private:
    alignas(64) std::array<float, Bands> pull{}, damping{}, older{}, newer{}, power{};
};

int main() {
    std::vector<float> sound(2400);
    for (float &sample : sound) sample = random_below(2000) - 1000.f;
    Analyser<64> analyser;
    uint64_t total = 0;
    const int rounds = 50000;
    for (int round = 0; round < rounds; round++) {
        analyser.listen(sound);
        total += int64_t(analyser.loudness(round));
    }
    print_result(total);
}
