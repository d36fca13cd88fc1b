/* cause: unoptimised-build. Built with no -O, as CMake does by default; fixed runs the -O2 build.
 * After https://github.com/flatironinstitute/finufft/issues/465 */
#include <array>
#include <complex>
#include <cstdio>
#include <string>
#include <unistd.h>
#include <vector>

constexpr int SIDE = 128, WIDTH = 8;
using Grid = std::vector<std::complex<double>>;

static std::array<double, WIDTH> kernel(double offset) {
    std::array<double, WIDTH> weights{};
    for (int i = 0; i < WIDTH; i++) {
        double z = (i - 3 - offset) / 4;
        weights[i] = (1 - z * z) * (1 - z * z);
    }
    return weights;
}

static void spread(Grid &grid, double x, double y, std::complex<double> strength) {
    int left = x, top = y;
    auto across = kernel(x - left), down = kernel(y - top);
    for (int j = 0; j < WIDTH; j++)
        for (int i = 0; i < WIDTH; i++)                                            /* HERE */
            grid[(top + j) * SIDE + left + i] += strength * (across[i] * down[j]); /* HERE */
}

int main(int argc, char **argv) {
    if (argc > 1 && std::string(argv[1]) == "fixed") {
        execl((std::string(argv[0]) + ".O2").c_str(), argv[0], nullptr);
        return 1;
    }
    Grid grid(SIDE * SIDE);
    for (long n = 0; n < 900000; n++)
        spread(grid, n * 7919 % 11900 / 100.0, n * 104729 % 11903 / 100.0, {n % 5 * 0.2, n % 3 * 0.5});
    double energy = 0;
    for (auto cell : grid) energy += std::norm(cell);
    std::printf("%.6e\n", energy);
}
