/* cause: dependency-chain. A polynomial checksum multiplies and reduces once for each word, in series; fixed, it takes
 * four words a step with powers of the base. */
#include "../support.h"

#include <array>
#include <string>
#include <vector>

class Seal {
  public:
    explicit Seal(uint64_t base) {
        powers_[0] = base;
        for (size_t i = 1; i < powers_.size(); i++) powers_[i] = powers_[i - 1] * base % prime;
    }

    NOINLINE uint64_t by_word(const std::vector<uint16_t> &words) const {
        uint64_t sum = 1;
        for (uint16_t word : words) sum = fold(sum * powers_[0] + word); /* HERE */
        return sum % prime;
    }

    NOINLINE uint64_t by_four(const std::vector<uint16_t> &words) const {
        uint64_t sum = 1;
        for (size_t i = 0; i < words.size(); i += 4)
            sum = fold(sum * powers_[3] +
                       (words[i] * powers_[2] + words[i + 1] * powers_[1] + words[i + 2] * powers_[0] + words[i + 3]));
        return sum % prime;
    }

  private:
    static constexpr uint64_t prime = (1u << 31) - 1;

    static uint64_t fold(uint64_t x) {
        x = (x & prime) + (x >> 31);    /* HERE */
        return (x & prime) + (x >> 31); /* HERE */
    }

    std::array<uint64_t, 4> powers_;
};

struct Section {
    std::string name;
    std::vector<uint16_t> words;
};

int main(int argc, char **argv) {
    const bool fixed = wants_fix(argc, argv);
    std::vector<Section> image;
    for (const char *name : {"boot", "kernel", "radio", "fonts", "settings"}) {
        image.push_back({name, std::vector<uint16_t>(4 * (3000 + random_below(4000)))});
        for (uint16_t &word : image.back().words) word = random_below(65536);
    }
    uint64_t result = 0;
    const int rounds = 3200;
    for (int round = 0; round < rounds; round++) {
        const Seal seal(48271 + round);
        for (const Section &section : image)
            result += fixed ? seal.by_four(section.words) : seal.by_word(section.words);
    }
    print_result(result);
}
