/* cause: cache-conflict. The 48 channels lie a power of two apart, so one sample of each falls into the same cache set;
 * fixed, each channel is padded by a cache line. */
#include "../support.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

class Recording {
  public:
    Recording(size_t channels, size_t samples, size_t padding)
        : channels(channels), samples(samples), pitch_(samples + padding),
          data_(static_cast<int32_t *>(allocate_pages(channels * pitch_ * sizeof(int32_t), MADV_HUGEPAGE))) {}
    int32_t &at(size_t channel, size_t sample) const {
        return data_[channel * pitch_ + sample];
    }
    const size_t channels, samples;

  private:
    size_t pitch_;
    int32_t *data_;
};

NOINLINE static void form_beam(const Recording &echoes, const std::vector<int32_t> &gains, std::vector<int32_t> &beam) {
    for (size_t t = 0; t < echoes.samples; t++) {
        int32_t sum = 0, peak = 0;
        for (size_t channel = 0; channel < echoes.channels; channel++) {
            const int32_t value = echoes.at(channel, t) * gains[channel]; /* HERE */
            sum += value;
            peak |= value;
        }
        beam[t] = peak >> 20 ? 0 : std::abs(sum) >> 6;
    }
}

int main(int argc, char **argv) {
    const Recording echoes(configured(48), configured(16384), wants_fix(argc, argv) ? 16 : 0);
    for (size_t channel = 0; channel < echoes.channels; channel++)
        for (size_t t = 0; t < echoes.samples; t++) echoes.at(channel, t) = random_below(4096);
    std::vector<int32_t> gains(echoes.channels), beam(echoes.samples);
    uint64_t result = 0;
    const int rounds = 400;
    for (int round = 0; round < rounds; round++) {
        for (int32_t &gain : gains) gain = random_below(64);
        form_beam(echoes, gains, beam);
        result += *std::max_element(beam.begin(), beam.end());
    }
    print_result(result);
}
