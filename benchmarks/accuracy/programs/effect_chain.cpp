/* cause: none. Virtual calls in a fixed order, each of which does vector work on a block in L1. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

struct alignas(64) Block {
    std::array<float, 1024> samples;
};

struct Effect {
    virtual ~Effect() = default;
    virtual void process(Block &block) const = 0;
};

struct Gain : Effect {
    void process(Block &block) const override {
        for (float &sample : block.samples) sample = sample * -1.25f + 0.01f;
    }
};

struct SoftClip : Effect {
    void process(Block &block) const override {
        for (float &sample : block.samples) sample -= sample * sample * sample * 0.33f;
    }
};

int main() {
    std::vector<std::unique_ptr<Effect>> chain;
    for (size_t pair = 0; pair < configured(3); pair++) {
        chain.push_back(std::make_unique<Gain>());
        chain.push_back(std::make_unique<SoftClip>());
    }
    Block block;
    std::generate(block.samples.begin(), block.samples.end(), [] { return 0.1f + random_below(500) * 0.001f; });
    for (int period = 0; period < 3500000; period++)
        for (const auto &effect : chain) effect->process(block);
    printf("%.3f\n", block.samples[0]);
}
