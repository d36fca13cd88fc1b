/* cause: none. Two threads take jobs under a std::mutex and allocate for each, but the jobs dwarf both costs. */
/* flags: -O3 -g */
#include "../support.h"

#include <mutex>
#include <thread>
#include <vector>

class Jobs {
  public:
    /* Hands in the last job's result. Returns the next job, or 0 when none is left. */
    uint32_t exchange(uint64_t result) {
        std::lock_guard<std::mutex> guard(mutex);
        total += result;
        return remaining ? remaining-- : 0;
    }
    uint64_t total = 0;

  private:
    std::mutex mutex;
    uint32_t remaining = 12000;
};

NOINLINE static uint64_t simulate(uint32_t seed) {
    std::vector<uint32_t> walkers(3000);
    for (size_t i = 0; i < walkers.size(); i++) walkers[i] = seed + i;
    for (int step = 0; step < 300; step++) {
        for (uint32_t &state : walkers) {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
        }
        touch(walkers.data());
    }
    return walkers[seed % walkers.size()];
}

static void work(Jobs &jobs) {
    uint64_t result = 0;
    while (uint32_t job = jobs.exchange(result)) result = simulate(job);
}

int main() {
    Jobs jobs;
    std::thread second(work, std::ref(jobs));
    work(jobs);
    second.join();
    print_result(jobs.total);
}
