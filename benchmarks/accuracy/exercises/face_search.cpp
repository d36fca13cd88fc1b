/* cause: memory-bandwidth. Each query streams all 256 MB of the stored descriptors; fixed, every query is run against
 * one shelf of them before the next is read. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

constexpr size_t FEATURES = 128, FACES = 1 << 19;
using Descriptor = std::array<float, FEATURES>;

struct Query {
    alignas(64) Descriptor face;
    float best = 0;
};

static float likeness(const Descriptor &a, const Descriptor &b) {
    float sum = 0;
    for (size_t i = 0; i < FEATURES; i++) sum += a[i] * b[i]; /* HERE */
    return sum;
}

NOINLINE static void compare(Query &query, const Descriptor *faces, size_t count) {
    float best = query.best;
    for (size_t i = 0; i < count; i++) best = std::max(best, likeness(query.face, faces[i]));
    query.best = best;
}

static void serve(std::vector<Query> &queries, const Descriptor *faces, size_t count, size_t shelf) {
    for (size_t first = 0; first < count; first += shelf)
        for (Query &query : queries) compare(query, faces + first, shelf);
}

int main(int argc, char **argv) {
    const size_t half = FACES / 2, shelf = wants_fix(argc, argv) ? 32 : half;
    auto *faces = static_cast<Descriptor *>(allocate_pages(FACES * sizeof(Descriptor), MADV_HUGEPAGE));
    for (size_t i = 0; i < FACES; i++) {
        const uint32_t seed = scramble(i);
        for (uint32_t k = 0; k < FEATURES; k++) faces[i][k] = int32_t(seed * (k * k + 1) >> 28);
    }
    const int rounds = 100;
    std::vector<Query> left(rounds);
    for (Query &query : left)
        for (float &feature : query.face) feature = random_below(16);
    std::vector<Query> right = left;
    std::thread helper([&] { serve(right, faces + half, half, shelf); });
    serve(left, faces, half, shelf);
    helper.join();
    uint64_t total = 0;
    for (int i = 0; i < rounds; i++) total += uint64_t(std::max(left[i].best, right[i].best));
    print_result(total);
}
