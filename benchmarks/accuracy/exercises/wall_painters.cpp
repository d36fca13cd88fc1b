/* cause: memory-bandwidth. Two threads fill 128 MiB each, coat after coat; fixed, they put every coat on one panel that
 * fits the cache before they move on. */
/* flags: -O3 -march=native -g */
#include "../support.h"

#include <memory>
#include <thread>
#include <vector>

int main(int argc, char **argv) {
    const size_t painters = 2, wall = 32 << 20;
    const size_t panel = wants_fix(argc, argv) ? 32 << 10 : wall;
    const std::unique_ptr<uint32_t[]> paint(new uint32_t[painters * wall]);

    std::vector<std::thread> threads;
    threads.reserve(painters);
    for (size_t painter = 0; painter < painters; painter++) {
        threads.emplace_back([=, mine = paint.get() + painter * wall] {
            for (size_t start = 0; start < wall; start += panel) {
                for (uint32_t coat = 1; coat <= 85; coat++) {
                    for (size_t i = start; i < start + panel; i++) mine[i] = coat; /* HERE */
                    touch(mine);
                }
            }
        });
    }
    for (std::thread &thread : threads) thread.join();

    uint64_t total = 0;
    for (size_t i = 0; i < painters * wall; i += 4099) total += paint[i];
    print_result(total);
}
