/* cause: quadratic. Taking a job from the front of a vector moves all the others; fixed, a deque.
 * After https://github.com/rust-lang/rust/pull/92977 */
#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <vector>

struct Job {
    std::string owner;
    int pages;
};

template <typename Queue> static void drain() {
    Queue waiting;
    for (int n = 0; n < 24000; n++) waiting.push_back({"desk" + std::to_string(n % 37), 1 + n * 7 % 30});
    std::map<std::string, long> finished;
    long clock = 0;
    while (!waiting.empty()) {
        Job job = waiting.front();
        waiting.erase(waiting.begin()); /* HERE */
        clock += std::min(job.pages, 20);
        if (job.pages > 20)
            waiting.push_back({job.owner, job.pages - 20});
        else
            finished[job.owner] = clock;
    }
    std::printf("%ld pages, desk0 done at %ld\n", clock, finished["desk0"]);
}

int main(int argc, char **argv) {
    if (argc > 1 && std::string(argv[1]) == "fixed")
        drain<std::deque<Job>>();
    else
        drain<std::vector<Job>>();
}
