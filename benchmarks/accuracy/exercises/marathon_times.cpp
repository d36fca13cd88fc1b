/* cause: call-overhead. qsort calls a function for each comparison of times that are nearly in order; fixed, a merge
 * sort has the comparison inlined. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <algorithm>
#include <vector>

struct Finish {
    uint32_t milliseconds;
    uint32_t bib;
};

static int earlier(const void *left, const void *right) { /* HERE */
    const auto *a = static_cast<const Finish *>(left), *b = static_cast<const Finish *>(right);
    return (a->milliseconds > b->milliseconds) - (a->milliseconds < b->milliseconds); /* HERE */
}

NOINLINE static void rank(std::vector<Finish> &results, bool inlined) {
    if (inlined)
        std::stable_sort(results.begin(), results.end(),
                         [](const Finish &a, const Finish &b) { return a.milliseconds < b.milliseconds; });
    else
        qsort(results.data(), results.size(), sizeof(Finish), earlier); /* HERE */
}

int main(int argc, char **argv) {
    std::vector<Finish> arrivals(5000);
    for (uint32_t i = 0; i < arrivals.size(); i++) arrivals[i] = {7200000 + i * 700, uint32_t(random_below(90000))};
    for (int late = 0; late < 20; late++) {
        const size_t at = random_below(arrivals.size() - 5);
        std::swap(arrivals[at], arrivals[at + 5]);
    }
    uint64_t total = 0;
    std::vector<Finish> results;
    for (size_t refresh = 0; refresh < 7000; refresh++) {
        results = arrivals;
        rank(results, wants_fix(argc, argv));
        total += results[refresh % results.size()].bib;
    }
    print_result(total);
}
