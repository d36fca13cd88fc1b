/* cause: none. Two threads take alternate rows, so each gets as many of the costly ones.
 * After the fix asked for in https://github.com/yuki-koyama/parallel-util/issues/5 */
#include <cstdio>
#include <numeric>
#include <thread>
#include <vector>

constexpr int SIDE = 1800;

static long shade(int row) {
    long total = 0;
    for (int column = 0; column < SIDE; column++) {
        double x = 3.0 * column / SIDE - 1.5, y = 2.0 * row / SIDE - 1;
        int steps = 0;
        for (; steps < 400 && x * x + y * y < 4; steps++) {
            double next = x * x - y * y - 0.12;
            y = 2 * x * y + 0.74;
            x = next;
        }
        total += steps;
    }
    return total;
}

int main() {
    std::vector<long> rows(SIDE);
    std::vector<std::thread> threads;
    for (int first = 0; first < 2; first++)
        threads.emplace_back([&rows, first] {
            for (int row = first; row < SIDE; row += 2) rows[row] = shade(row);
        });
    for (std::thread &thread : threads) thread.join();
    std::printf("%ld\n", std::accumulate(rows.begin(), rows.end(), 0L));
}
