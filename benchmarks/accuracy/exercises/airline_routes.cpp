/* cause: sparse-access. A product of vectors of vectors takes one element from each row of the second factor; fixed,
 * the inner loop runs along a row. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"

#include <vector>

using Table = std::vector<std::vector<float>>;

static Table timetable(size_t airports) {
    Table flights(airports, std::vector<float>(airports));
    for (auto &row : flights)
        for (float &daily : row) daily = float(random_below(4));
    return flights;
}

NOINLINE static Table connect(const Table &first, const Table &second) {
    const size_t n = first.size();
    Table routes(n, std::vector<float>(n));
    for (size_t from = 0; from < n; from++)
        for (size_t to = 0; to < n; to++)
            for (size_t via = 0; via < n; via++) routes[from][to] += first[from][via] * second[via][to]; /* HERE */
    return routes;
}

NOINLINE static Table connect_by_rows(const Table &first, const Table &second) {
    const size_t n = first.size();
    Table routes(n, std::vector<float>(n));
    for (size_t from = 0; from < n; from++)
        for (size_t via = 0; via < n; via++)
            for (size_t to = 0; to < n; to++) routes[from][to] += first[from][via] * second[via][to];
    return routes;
}

int main(int argc, char **argv) {
    const size_t airports = configured(950);
    const Table morning = timetable(airports), evening = timetable(airports);
    const Table routes = wants_fix(argc, argv) ? connect_by_rows(morning, evening) : connect(morning, evening);
    uint64_t total = 0;
    for (const auto &row : routes)
        for (float count : row) total += uint64_t(count);
    print_result(total);
}
