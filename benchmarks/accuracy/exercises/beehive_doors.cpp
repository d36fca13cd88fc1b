/* cause: false-sharing. Two threads count in atomics that are next to each other; fixed, the atomics are two lines
 * apart. */
#include "../support.h"

#include <atomic>
#include <thread>
#include <vector>

int main(int argc, char **argv) {
    const size_t doors = 2;
    const size_t gap = wants_fix(argc, argv) ? 16 : 1;
    std::vector<std::atomic<uint64_t>> bees(doors * gap);

    for (int trial = 0; trial < 4; trial++) {
        std::vector<std::thread> watchers;
        watchers.reserve(doors);
        for (size_t door = 0; door < doors; door++) {
            watchers.emplace_back([count = &bees[door * gap]] {
                for (int i = 0; i < 8500000; i++) count->fetch_add(1); /* HERE */
            });
        }
        for (std::thread &watcher : watchers) watcher.join();
    }
    print_result(bees[0] + bees[gap]);
}
