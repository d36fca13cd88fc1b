/* cause: lock-contention. Two threads record every event in one std::unordered_map under one std::mutex; fixed, each
 * has a registry, with its mutex, to itself. */
#include "../support.h"

#include <mutex>
#include <thread>
#include <unordered_map>

class alignas(128) Registry {
  public:
    NOINLINE void record(uint32_t metric, uint64_t amount) {
        std::lock_guard<std::mutex> guard(mutex); /* HERE */
        totals[metric] += amount;
    } /* HERE */

    uint64_t sum() const {
        uint64_t sum = 0;
        for (const auto &[metric, total] : totals) sum += total;
        return sum;
    }

  private:
    std::mutex mutex;
    std::unordered_map<uint32_t, uint64_t> totals;
};

static void handle_events(Registry &registry) {
    for (uint32_t event = 0; event < 9000000; event++) registry.record(event % 64, event);
}

int main(int argc, char **argv) {
    Registry first, second;
    std::thread worker(handle_events, std::ref(wants_fix(argc, argv) ? second : first));
    handle_events(first);
    worker.join();
    print_result(first.sum() + second.sum());
}
