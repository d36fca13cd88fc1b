/* cause: none. Local alignment of 128 reads side by side, so the cells of a step are independent and fill whole
 * vectors.
 */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

constexpr size_t batch = 128;

struct alignas(64) Column : std::array<int16_t, batch> {};

NOINLINE static Column best_scores(const std::string &primer, const std::vector<Column> &reads,
                                   std::vector<Column> &previous, std::vector<Column> &current) {
    Column best{};
    std::fill(previous.begin(), previous.end(), Column{});
    for (const uint8_t letter : primer) {
        const int16_t base = letter;
        for (size_t j = 0; j < reads.size(); j++) {
            const int16_t *letters = reads[j].data(), *diagonal = previous[j].data(), *up = previous[j + 1].data();
            const int16_t *left = current[j].data();
            int16_t *out = current[j + 1].data();
#pragma GCC ivdep
            for (size_t lane = 0; lane < batch; lane++) {
                const int16_t paired = diagonal[lane] + (letters[lane] == base ? 3 : -2);
                const int16_t gapped = std::max(up[lane], left[lane]) - 3;
                const int16_t score = std::max<int16_t>(std::max<int16_t>(paired, 0), gapped);
                out[lane] = score;
                best[lane] = std::max(best[lane], score);
            }
        }
        previous.swap(current);
    }
    return best;
}

int main() {
    const auto any_base = [] { return "ACGT"[random_below(4)]; };
    std::vector<Column> reads(configured(30)), previous(reads.size() + 1), current(reads.size() + 1);
    for (Column &column : reads) std::generate(column.begin(), column.end(), any_base);
    std::string primer(40, 'A');
    uint64_t result = 0;
    const int rounds = 105000;
    for (int round = 0; round < rounds; round++) {
        primer[round % primer.size()] = any_base();
        result += best_scores(primer, reads, previous, current)[round % batch];
    }
    print_result(result);
}
