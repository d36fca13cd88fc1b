/* cause: divider. Each butterfly of a number-theoretic transform takes three remainders by a modulus known only at run
 * time; fixed, the modulus is a constant of the type. */
#include "../support.h"

#include <vector>

constexpr uint64_t PRIME = 998244353;

struct Chosen {
    uint64_t modulus = configured(PRIME);
};

struct Standard {
    static constexpr uint64_t modulus = PRIME;
};

template <class Field> struct Transform : Field {
    using Field::modulus;
    std::vector<uint32_t> roots;

    explicit Transform(size_t size) : roots(size) {
        for (size_t half = 1; half < size; half *= 2)
            for (size_t k = 0; k < half; k++) roots[half + k] = power(3, (modulus - 1) / (2 * half) * k);
    }

    uint64_t power(uint64_t base, uint64_t exponent) const {
        uint64_t result = 1;
        for (; exponent; exponent >>= 1, base = base * base % modulus)
            if (exponent & 1) result = result * base % modulus;
        return result;
    }

    NOINLINE void apply(std::vector<uint32_t> &values) const {
        for (size_t half = values.size() / 2; half; half /= 2)
            for (size_t first = 0; first < values.size(); first += 2 * half)
                for (size_t k = 0; k < half; k++) {
                    uint32_t &low = values[first + k], &high = values[first + half + k];
                    const uint64_t turned = uint64_t(high) * roots[half + k] % modulus; /* HERE */
                    high = (low + modulus - turned) % modulus;                          /* HERE */
                    low = (low + turned) % modulus;                                     /* HERE */
                }
    }
};

template <class Field> static uint64_t prove(std::vector<uint32_t> ballots) {
    const Transform<Field> transform(ballots.size());
    uint64_t total = 0;
    const int rounds = 5000;
    for (int round = 0; round < rounds; round++) {
        transform.apply(ballots);
        total += ballots[round % ballots.size()];
    }
    return total;
}

int main(int argc, char **argv) {
    std::vector<uint32_t> ballots(4096);
    for (uint32_t &ballot : ballots) ballot = random_below(PRIME);
    print_result(wants_fix(argc, argv) ? prove<Standard>(ballots) : prove<Chosen>(ballots));
}
