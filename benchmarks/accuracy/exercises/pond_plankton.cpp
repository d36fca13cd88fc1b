/* cause: dependency-chain. Each generation of a pond needs the last one, and ponds are run one at a time; the fix
 * advances all ponds together. */
/* flags: -O3 -march=native -ffast-math -g */
#include "../support.h"
#include <vector>

class Pond {
  public:
    explicit Pond(double growth) : growth_(growth) {}
    void breed() {
        density_ = growth_ * density_ * (1 - density_); /* HERE */
    }
    double density() const {
        return density_;
    }

  private:
    double growth_, density_ = 0.1;
};

NOINLINE static void run_each(std::vector<Pond> &ponds, int generations) {
    for (Pond &pond : ponds)
        for (int g = 0; g < generations; g++) pond.breed(); /* HERE */
}

NOINLINE static void run_together(std::vector<Pond> &ponds, int generations) {
    for (int g = 0; g < generations; g++)
        for (Pond &pond : ponds) pond.breed();
}

int main(int argc, char **argv) {
    std::vector<Pond> ponds;
    ponds.reserve(500);
    for (int i = 0; i < 500; i++) ponds.emplace_back(1.5 + random_below(1400) * 0.001);
    (wants_fix(argc, argv) ? run_together : run_each)(ponds, configured(600000));
    double total = 0;
    for (const Pond &pond : ponds) total += pond.density();
    print_result(total * 1000);
}
