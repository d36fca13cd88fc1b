/* cause: branch-mispredict. A filter keeps a random half of its rows, so its branch is a coin toss.
   The fix stores every row, and advances the output only past those that it keeps. */
#include "example.h"

enum { ROWS = 1 << 18, ROUNDS = 800, PRICE_LIMIT = 500 };

SEPARATE static size_t select_cheap(uint32_t *selected, const uint16_t *prices) {
    size_t count = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        if (prices[row] < PRICE_LIMIT) selected[count++] = row; /* HERE */
    }
    return count;
}

SEPARATE static size_t select_cheap_without_branch(uint32_t *selected, const uint16_t *prices) {
    size_t count = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        selected[count] = row;
        count += prices[row] < PRICE_LIMIT;
    }
    return count;
}

int main(int argc, char **argv) {
    bool fixed = wants_fix(argc, argv);
    static uint16_t prices[ROWS];
    static uint32_t selected[ROWS];
    for (int row = 0; row < ROWS; row++) prices[row] = scramble(row) % (2UL * PRICE_LIMIT);

    size_t count = 0;
    for (int round = 0; round < ROUNDS; round++)
        count += (fixed ? select_cheap_without_branch : select_cheap)(selected, prices);
    return print_result(count + selected[ROWS / 4]);
}
