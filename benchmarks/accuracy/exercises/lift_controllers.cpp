/* cause: cache-conflict. Each of 48 controllers keeps its state at the start of a 64 KB block, so all the states share
 * one cache set; fixed, the blocks are one line longer. */
#include "../support.h"
#include <new>
#include <vector>

constexpr size_t LIFTS = 48, BLOCK = 64 << 10;
constexpr int ROUNDS = 950000;

/* The rest of the block holds the lift's journal. */
struct Controller {
    uint32_t height, speed;
    uint64_t travelled;
};

NOINLINE static void tick(const std::vector<Controller *> &lifts) {
    for (Controller *lift : lifts) {
        lift->height = (lift->height + lift->speed) & 0xffff; /* HERE */
        lift->travelled += lift->speed;                       /* HERE */
    }
}

int main(int argc, char **argv) {
    const size_t block = wants_fix(argc, argv) ? BLOCK + 64 : BLOCK;
    auto *arena = static_cast<char *>(allocate_pages(LIFTS * block, MADV_HUGEPAGE));
    std::vector<Controller *> lifts;
    for (size_t i = 0; i < LIFTS; i++)
        lifts.push_back(new (arena + i * block) Controller{0, uint32_t(1 + random_below(9)), 0});
    for (int round = 0; round < ROUNDS; round++) tick(lifts);
    uint64_t total = 0;
    for (const Controller *lift : lifts) total += lift->height + lift->travelled;
    print_result(total);
}
