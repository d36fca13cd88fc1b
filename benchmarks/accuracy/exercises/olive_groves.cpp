/* cause: memory-latency tlb-miss. The pointers are shuffled, so each tree is a miss on another page; fixed, they stay
 * in the order of the trees. */
#include "../support.h"

#include <vector>

struct Tree {
    uint64_t olives;
    uint64_t age;
};

int main(int argc, char **argv) {
    const size_t count = 3500000;
    std::vector<Tree> trees(count);
    std::vector<const Tree *> visits(count);
    for (size_t i = 0; i < count; i++) {
        trees[i] = {i % 900, i % 70};
        visits[i] = &trees[i];
    }
    if (!wants_fix(argc, argv))
        for (size_t i = count - 1; i > 0; i--) std::swap(visits[i], visits[random_below(i + 1)]);

    uint64_t harvest = 0;
    for (int season = 0; season < 5; season++) {
        for (int week = 0; week < 5; week++) {
            for (const Tree *tree : visits) harvest += tree->olives * tree->age; /* HERE */
            touch(trees.data());
        }
    }
    print_result(harvest);
}
