/* cause: true-sharing. Two threads pass one std::shared_ptr by value and fight for its reference count; fixed, each
 * copies a pointer with a count of its own. */
#include "../support.h"

#include <atomic>
#include <memory>
#include <thread>

struct alignas(128) Config {
    uint64_t quota = 900;
};

NOINLINE static bool admit(std::shared_ptr<const Config> config, uint64_t request) {
    return request % 1024 < config->quota; /* HERE */
}

static void serve(const std::shared_ptr<const Config> &config, std::atomic<uint64_t> &admitted) {
    uint64_t count = 0;
    for (uint64_t request = 0; request < 20000000; request++) count += admit(config, request); /* HERE */
    admitted += count;
}

int main(int argc, char **argv) {
    std::shared_ptr<const Config> first = std::make_shared<Config>();
    std::shared_ptr<const Config> second = wants_fix(argc, argv) ? std::make_shared<Config>() : first;
    std::atomic<uint64_t> admitted{0};
    std::thread worker([&] { serve(second, admitted); });
    serve(first, admitted);
    worker.join();
    print_result(admitted);
}
