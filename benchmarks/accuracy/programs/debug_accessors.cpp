/* cause: call-overhead unoptimised-build. In a debug build every accessor of a grid is a real call; fixed, the loop
 * indexes the data itself. */
/* flags: -O0 -g */
#include "../support.h"

#include <vector>

class Grid {
  public:
    explicit Grid(int side) : length(side), cells(side * side) {}
    int side() const {
        return length; /* HERE */
    }
    int &at(int row, int column) {
        return cells[row * side() + column]; /* HERE */
    }

  private:
    int length;
    std::vector<int> cells;
};

static void differentiate(Grid &slope, Grid &height) {
    for (int row = 0; row < height.side(); row++)
        for (int column = 1; column < height.side(); column++)
            slope.at(row, column) = height.at(row, column) - height.at(row, column - 1); /* HERE */
}

static void differentiate_directly(int *slope, const int *height, int side) {
    for (int row = 0; row < side; row++)
        for (int column = 1; column < side; column++)
            slope[row * side + column] = height[row * side + column] - height[row * side + column - 1];
}

int main(int argc, char **argv) {
    const int side = 50;
    Grid height(side), slope(side);
    for (int i = 0; i < side * side; i++) height.at(i / side, i % side) = i * i;
    for (int step = 0; step < 25000; step++) {
        if (wants_fix(argc, argv))
            differentiate_directly(&slope.at(0, 0), &height.at(0, 0), side);
        else
            differentiate(slope, height);
    }
    print_result(slope.at(side - 1, side - 1));
}
